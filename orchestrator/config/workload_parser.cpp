#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "config/preset.h"
#include "config/sections.h"
#include "model/metric_names.h"
#include "support/digest.h"

namespace culprit::config {
namespace {

/// A user's step runs after the preset's, and only if that succeeded.
void read_step(Table& table, const std::string& key, std::string& script) {
  std::string more;
  table.read(key, more);
  if (!boost::trim_copy(more).empty()) {
    script = script.empty() ? more : fmt::format("(\n{}\n)\n{}", script, more);
  }
}

/// "data/input" keeps its name in the working folder; { from = "a", to = "/b" } says where it goes.
std::optional<vm::GuestFile> parse_guest_file(const Value& entry) {
  if (!entry.is_table()) {
    return vm::GuestFile{entry.existing_path(), entry.path().filename()};
  }
  Table table(entry);
  const auto from = table.get("from");
  const auto to = table.get("to");
  table.refuse_unknown_keys();
  if (!from) {
    entry.refuse(R"(this names no file. Write { from = "on/the/host", to = "in/the/guest" }.)");
  }
  if (from->text().empty()) {
    return std::nullopt;  // A preset's optional input that was not given.
  }
  vm::GuestFile file{from->existing_path(), from->path().filename()};
  if (to) {
    file.to = std::filesystem::path(to->word()).lexically_normal();
    if (*file.to.begin() == "..") {
      to->refuse(R"(this leaves the working folder. Write a path without "..".)");
    }
  }
  return file;
}

vm::Download parse_download(Table table) {
  const auto size = table.get("size");
  const auto rate = table.get("rate");
  table.refuse_unknown_keys();
  if (!size || !rate || size->size() == 0) {
    table.refuse(R"(this needs a size and a rate. Write { size = "10M", rate = "10 Mbit/s" }.)");
  }
  return {size->size(), rate->bit_rate()};
}

/// The keys that a preset and a config have in common.
void read_steps_and_inputs(Table& table, Workload& workload) {
  table.read("command", workload.command);
  read_step(table, "prepare", workload.prepare);
  table.read("prepare_for", workload.prepare_for,
             {{"once", PrepareFor::Once}, {"each-revision", PrepareFor::EachRevision}});
  read_step(table, "setup", workload.setup);
  read_step(table, "reset", workload.reset);
  read_step(table, "check", workload.check);
  table.read("warmups", workload.warmups, 0, 1000);
  table.read("repeats", workload.repeats, 1, most_repeats);
  table.read("timeout", workload.timeout, &Value::duration);
  for (const Value& entry : table.list("files")) {
    if (const auto file = parse_guest_file(entry)) {
      workload.files.push_back(*file);
    }
  }
  for (const Value& program : table.list("programs")) {
    workload.programs.push_back(program.program());
  }
  read_packages(table, "packages", workload.packages);
  table.read("env", workload.env);
  table.read("network", workload.needs_network);
  if (const Table download = table.section("download"); download.exists()) {
    workload.download = parse_download(download);
    workload.needs_network = true;
  }
}

void expand_preset(const Preset& preset, Workload& workload, double threshold) {
  workload.name = workload.preset = preset.name();
  workload.preset_files = preset.files();
  workload.env = preset.env();
  workload.cpu_shares = preset.cpu_shares();
  Table table = preset.workload();
  read_steps_and_inputs(table, workload);
  read_packages(table, "needs_in_root", workload.needs_in_root);
  table.read("disk_space", workload.disk_space, &Value::size);
  table.refuse_unknown_keys();
  for (const Table& metric : preset.metrics()) {
    workload.metrics.push_back(parse_metric(metric, threshold));
    const Metric& added = workload.metrics.back();
    if (added.is_time() && !is_time_name(added.judged.name)) {
      metric.refuse("nothing says how to read this metric. Add a regex or json key.");
    }
  }
}

/// Named by all that goes into it, so that an image from another culprit is not misread.
std::string precompiled_folder(const Workload& workload) {
  const auto is_c = [](const auto& file) { return file.first.ends_with(".c"); };
  const auto compiler = workload.env.find("OPTION_COMPILER");
  if (compiler == workload.env.end() || std::ranges::none_of(workload.preset_files, is_c)) {
    return {};
  }
  return "/usr/libexec/culprit/" +
         support::digest_of_bytes(support::digest_of_facts(workload.preset_files) +
                                  workload.prepare + compiler->second);
}

void set_swept_variables(const Point& point, Workload& workload) {
  for (const auto& [name, value] : point) {
    if (!workload.env.try_emplace(name, value.word()).second) {
      value.refuse("`env` sets this variable too. Remove it there.");
    }
    if (const auto percent = cpu_share_in(value)) {
      workload.cpu_shares[name] = *percent;
    }
  }
}

Workload parse_workload(Table table, Point point, double threshold) {
  const std::string point_name = name_of(point);
  table.get("sweep");
  Workload workload{.name = "default"};
  const auto name = table.get("name");
  const auto preset = table.get("preset");
  const Table options = table.section("options");
  if (preset) {
    table.refuse_any_of({"command"},
                        "a workload has either a preset or a command. Remove one of them.");
    expand_preset(Preset(*preset, options, point), workload, threshold);
  }
  read_steps_and_inputs(table, workload);
  read_console(table, workload);
  table.refuse_unknown_keys();

  set_swept_variables(point, workload);
  if (boost::trim_copy(workload.command).empty() && !workload.console) {
    table.refuse(R"(this does not say what to run. Add preset = "compile", or command = "...".)");
  }
  if (!preset) {
    table.refuse_any_of({"options"}, "only a preset has options. For a command, use env.");
  }
  if (name) {
    workload.name = plain_name(name->word(), *name);
  }
  workload.name = model::name_at_point(workload.name, point_name);
  workload.precompiled = precompiled_folder(workload);
  static const RE2 names_build(R"(\$\{?CULPRIT_(?:OUT|COMMIT)\b)");
  if (workload.prepare_for == PrepareFor::Once &&
      RE2::PartialMatch(workload.prepare, names_build)) {
    table.refuse_any_of({"prepare", "preset"},
                        R"(this prepare runs once for all commits, so it must not take in one of )"
                        R"(them. Add prepare_for = "each-revision".)");
  }
  if (workload.metrics.empty() && !workload.console) {
    workload.metrics.push_back(
        {.judged = {.name = "sys", .unit = "s", .threshold = threshold}, .place = table.place()});
  }
  return workload;
}

}  // namespace

std::string plain_name(const std::string& name, const Value& place) {
  static const RE2 plain(R"(\w[\w.+ -]{0,63})");
  if (!RE2::FullMatch(name, plain)) {
    place.refuse(R"(a name has at most 64 letters, digits, spaces and ".+-_". Choose another.)");
  }
  return name;
}

std::vector<Workload> parse_workloads(const std::vector<Value>& workloads,
                                      const std::vector<Value>& metrics, double threshold) {
  std::vector<Workload> parsed;
  for (const Value& entry : workloads) {
    const auto others = static_cast<std::ptrdiff_t>(parsed.size());
    for (const Point& point : points_of(Table(entry))) {
      Workload& workload = parsed.emplace_back(parse_workload(Table(entry), point, threshold));
      add_console_metrics(workload, metrics, threshold, entry.place());
      add_counted_metrics(workload, metrics, threshold, entry.place());
      if (workload.counts_instructions && workload.repeats > 1) {
        Table(entry).refuse_any_of(
            {"repeats", "preset"},
            "counts of instructions hardly vary, and are taken once in a run. Remove `repeats`.");
      }
    }
    const std::string name = model::without_point(parsed.back().name);
    if (std::any_of(parsed.begin(), parsed.begin() + others, [&](const Workload& other) {
          return same_word(model::without_point(other.name), name);
        })) {
      entry.refuse(
          fmt::format(R"(two workloads are called "{}". Give each its own name = "...".)", name));
    }
  }
  assign_metrics(parsed, metrics, threshold);
  return parsed;
}

}  // namespace culprit::config

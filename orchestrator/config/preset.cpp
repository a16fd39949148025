#include "config/preset.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <system_error>

#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/text.h"
#include "workloads/presets.h"

namespace culprit::config {
namespace {

constexpr std::uint64_t max_preset_size = std::uint64_t{16} << 20U;

/// sh cannot read a script with a byte order mark or CRLF line ends. Data files are left alone.
std::string read_preset_file(const std::filesystem::path& file) {
  const bool is_script = file.extension() == ".sh" || file.extension() == ".awk" ||
                         vm::without_bom(vm::read_file(file, 5)).starts_with("#!");
  return is_script ? vm::read_text_file(file) : vm::read_file(file);
}

std::map<std::string, std::string> read_preset_folder(const Value& name) {
  const std::filesystem::path folder = name.path();
  std::error_code absent;
  if (!std::filesystem::is_regular_file(folder / "preset.toml", absent)) {
    name.refuse(fmt::format("there is no {}. Name a folder that holds one.",
                            (folder / "preset.toml").string()));
  }
  std::map<std::string, std::string> files;
  std::uint64_t size = 0;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (!entry.is_regular_file()) {
        continue;
      }
      size += entry.file_size();
      if (size > max_preset_size) {
        name.refuse(
            fmt::format("the folder holds more than {}, the limit for a preset. Bring in "
                        "large inputs with the files key.",
                        support::format_size(max_preset_size)));
      }
      files[entry.path().lexically_relative(folder).string()] = read_preset_file(entry.path());
    }
  } catch (const std::system_error& error) {
    name.refuse(fmt::format("{}. Make the whole folder readable.", error.what()));
  }
  return files;
}

enum class OptionKind { Text, Count, Tasks, Flag, Size, Rate, Duration, Path };

/// The one spelling that a script sees, however the user wrote it.
std::string option_text(const Value& value, OptionKind kind) {
  switch (kind) {
    case OptionKind::Tasks:
      if (const auto percent = cpu_share_in(value)) {
        return fmt::format("{}%", *percent);
      }
      [[fallthrough]];
    case OptionKind::Count:
      return std::to_string(value.whole_number(1, 1'000'000'000));
    case OptionKind::Flag:
      return value.flag() ? "yes" : "no";
    case OptionKind::Size:
      if (value.size() == 0) {
        value.refuse(R"(this must be above zero. Write a size like "4K".)");
      }
      return std::to_string(value.size());
    case OptionKind::Rate:
      return fmt::format("{:.0f} bit/s", value.bit_rate());
    case OptionKind::Duration:
      return fmt::to_string(std::chrono::duration<double>(value.duration()).count());
    case OptionKind::Path:
      return value.text().empty() ? "" : value.existing_path().string();
    default:
      return value.text();
  }
}

/// Empty if the option has no default and was not given.
std::optional<std::string> resolve_option(Table definition, const std::optional<Value>& given) {
  OptionKind kind = OptionKind::Text;
  definition.read("kind", kind,
                  {{"text", OptionKind::Text},
                   {"count", OptionKind::Count},
                   {"tasks", OptionKind::Tasks},
                   {"flag", OptionKind::Flag},
                   {"size", OptionKind::Size},
                   {"rate", OptionKind::Rate},
                   {"duration", OptionKind::Duration},
                   {"path", OptionKind::Path}});
  Choices<std::string> choices;
  for (const Value& choice : definition.list("choices")) {
    choices.emplace_back(choice.word(), choice.word());
  }
  const auto fallback = definition.get("default");
  definition.refuse_unknown_keys();

  const auto& value = given ? given : fallback;
  if (!value) {
    return std::nullopt;
  }
  return choices.empty() ? option_text(*value, kind) : value->choice(choices);
}

/// The value that the sweep or else `options` gives the option.
std::optional<Value> given_value(const std::string& option, Table& options, Point& point) {
  auto given = options.get(option);
  const auto swept = std::ranges::find_if(
      point, [&](const auto& entry) { return same_word(entry.first, option); });
  if (swept == point.end()) {
    return given;
  }
  if (given) {
    given->refuse("the sweep gives this option its values. Remove it here.");
  }
  Value value = swept->second;
  point.erase(swept);
  return value;
}

/// `when = { test = ["a", "b"] }` keeps a metric to those values of an option.
bool is_for_options(Table& metric, const std::map<std::string, std::string>& options) {
  const auto when = metric.get("when");
  return std::ranges::all_of(when ? when->entries() : Entries(), [&](const auto& condition) {
    const auto& [option, values] = condition;
    if (!options.contains(option)) {
      values.refuse("the preset has no such option. Name one that it has.");
    }
    return std::ranges::count(values.list(), options.at(option), &Value::text) > 0;
  });
}

}  // namespace

Preset::Preset(const Value& name, Table options, Point& point) {
  std::filesystem::path folder;
  if (name.word().find('/') != std::string::npos) {
    folder = name.path();
    name_ = folder.filename().string();
    files_ = read_preset_folder(name);
  } else {
    Choices<std::string> built_in;
    for (const std::string& known : workloads::preset_names()) {
      built_in.emplace_back(known, known);
    }
    name_ = name.choice(built_in);
    folder = "/presets/" + name_;
    files_ = workloads::files_of_preset(name_);
  }
  document_ = parse_document(files_["preset.toml"], folder / "preset.toml");
  files_.erase("preset.toml");

  Table root(Value(document_.root, document_, ""));
  const auto definitions = root.get("option");
  workload_ = root.section("workload");
  const std::vector<Value> metrics = root.list("metric");
  root.refuse_unknown_keys();

  std::vector<std::string> required;
  for (const auto& [option, definition] : definitions ? definitions->entries() : Entries()) {
    const auto given = given_value(option, options, point);
    const auto text = resolve_option(Table(definition), given);
    if (!text) {
      required.push_back(option);
    }
    document_.placeholders[option] = text.value_or("");
    // A path means nothing in a guest, and moving the project must not start a new series.
    const auto kind = definition.at("kind");
    const std::string variable = "OPTION_" + boost::to_upper_copy(option);
    if (!kind || !same_word(kind->text(), "path")) {
      env_[variable] = text.value_or("");
    }
    if (kind && same_word(kind->text(), "tasks") && text && text->ends_with('%')) {
      cpu_shares_[variable] = static_cast<unsigned>(std::stoul(*text));
    }
  }
  options.refuse_unknown_keys();
  if (!required.empty()) {
    name.refuse(fmt::format(R"(this preset needs more settings. Add options = {{ {} = "..." }}.)",
                            fmt::join(required, R"( = "...", )")));
  }
  for (const Value& entry : metrics) {
    if (Table metric(entry); is_for_options(metric, document_.placeholders)) {
      metrics_.push_back(std::move(metric));
    }
  }
}

}  // namespace culprit::config

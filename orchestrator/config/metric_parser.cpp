#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <stdexcept>

#include "config/metric_reader.h"
#include "config/sections.h"
#include "model/mapped.h"
#include "model/metric_names.h"
#include "workloads/units.h"

namespace culprit::config {
namespace {

using workloads::Combine;
using workloads::DecimalMark;

bool has_origin(Table table) {
  return table.get("regex") || table.get("json") || table.get("will_it_scale");
}

/// Where the figure comes from. A new source replaces the one inherited from a preset.
void read_origin(Table& table, Metric& metric) {
  std::optional<Value> origin;
  for (const auto& [key, field] :
       {std::pair{"regex", &Metric::regex}, std::pair{"json", &Metric::json},
        std::pair{"will_it_scale", &Metric::will_it_scale}}) {
    const auto value = table.get(key);
    if (!value) {
      continue;
    }
    if (origin) {
      value->refuse("a metric has one of regex, json and will_it_scale. Remove the others.");
    }
    origin = value;
    metric.regex = metric.json = metric.will_it_scale = "";
    metric.*field = value->word();
    if (field == &Metric::regex) {
      metric.regex = value->text();  // Blanks count in a pattern.
    }
  }
  if (!metric.will_it_scale.empty()) {
    boost::to_lower(metric.will_it_scale);
    metric.judged.higher_is_better = metric.has_direction = true;
  }
  try {
    if (origin) {
      finder_for(metric);
    }
  } catch (const std::invalid_argument& error) {
    origin->refuse(std::string(error.what()) + ".");
  }
}

void read_unit(Table& table, Metric& metric) {
  model::Metric& judged = metric.judged;
  if (metric.is_time() && judged.unit.empty()) {
    judged.unit = "s";
  }
  if (const auto printed = table.get("printed_unit")) {
    if (metric.is_time()) {
      printed->refuse("real, user and sys are always read as seconds. Remove this key.");
    }
    metric.bare_unit = printed->word();
    judged.unit = judged.unit.empty() ? metric.bare_unit : judged.unit;
  }
  const auto unit = table.get("unit");
  if (!unit) {
    return;
  }
  // An inherited unit is the one in which the program prints its bare numbers.
  const auto min_change = workloads::convert({judged.min_change, judged.unit}, unit->word());
  if (!judged.unit.empty() && !min_change) {
    unit->refuse(fmt::format(R"(this metric is in "{}", which cannot be converted to "{}". Remove )"
                             "this key.",
                             judged.unit, unit->word()));
  }
  if (metric.bare_unit.empty()) {
    metric.bare_unit = judged.unit;
  }
  judged.min_change = min_change.value_or(judged.min_change);
  judged.unit = unit->word();
}

void read_min_change(const Value& value, model::Metric& judged) {
  const auto amount = workloads::parse_quantity(value.text());
  if (!amount || amount->value < 0) {
    value.refuse(R"(this must be an amount of zero or more. Write one like 0.5 or "20 ms".)");
  }
  if (judged.unit.empty()) {
    judged.unit = amount->unit;
  }
  const auto converted =
      amount->unit.empty() ? amount->value : workloads::convert(*amount, judged.unit);
  if (!converted) {
    value.refuse(fmt::format(R"(this is an amount of the metric itself, in "{}". Write it in that )"
                             "unit; for a share, use threshold.",
                             judged.unit));
  }
  judged.min_change = *converted;
}

/// Lays a [[metric]] over `metric`.
void read_metric(Table table, Metric& metric) {
  if (const auto name = table.get("name"); name && metric.judged.name.empty()) {
    metric.judged.name = name->word();
  }
  metric.place = table.place();
  if (has_origin(table)) {
    metric.judged.unit.clear();
    metric.bare_unit.clear();
  }
  read_origin(table, metric);
  table.read("better", metric.judged.higher_is_better, {{"lower", false}, {"higher", true}});
  metric.has_direction = metric.has_direction || table.get("better");
  if (const auto kilo = table.get("kilo")) {
    table.read("kilo", metric.kilo, 1000, 1024);
    if (metric.kilo != 1000 && metric.kilo != 1024) {
      kilo->refuse("this is how many bytes the program takes a KB for. Write 1000 or 1024.");
    }
  }
  read_unit(table, metric);
  table.read("threshold", metric.judged.threshold, parse_threshold);
  if (const auto min_change = table.get("min_change")) {
    read_min_change(*min_change, metric.judged);
  }
  table.read("bisect", metric.judged.bisect);
  table.read("combine", metric.combine,
             {{"first", Combine::First},
              {"last", Combine::Last},
              {"min", Combine::Min},
              {"max", Combine::Max},
              {"sum", Combine::Sum},
              {"mean", Combine::Mean},
              {"median", Combine::Median}});
  table.read("decimal_mark", metric.decimal_mark,
             {{".", DecimalMark::Point}, {",", DecimalMark::Comma}});
  table.get("workload");
  table.refuse_unknown_keys();
  if (metric.judged.name.empty()) {
    table.refuse(R"(this metric has no name. Add one, like name = "sys".)");
  }
}

std::vector<std::string> time_names() { return {"real", "user", "sys"}; }

/// What `entry` means for `workload`; empty if it has no source and names nothing known there.
std::optional<Metric> metric_for(const Workload& workload, const Value& entry, double threshold) {
  const auto name = entry.at("name");
  const auto inherited = std::ranges::find_if(workload.metrics, [&](const Metric& known) {
    return name && same_word(known.judged.name, name->text());
  });
  if (inherited != workload.metrics.end()) {
    Metric metric = *inherited;
    metric.judged.bisect = true;
    read_metric(Table(entry), metric);
    return metric;
  }
  if (name && !has_origin(Table(entry)) && !is_time_name(name->text())) {
    return std::nullopt;
  }
  return parse_metric(Table(entry), threshold);
}

bool applies_to(const Value& entry, const Workload& workload, const std::vector<Workload>& all) {
  const auto tie = entry.at("workload");
  if (!tie) {
    return true;
  }
  const auto names =
      mapped(all, [](const Workload& other) { return model::without_point(other.name); });
  bool applies = false;
  for (const Value& name : tie->list()) {
    const auto is_named = [&](const std::string& other) { return same_word(other, name.text()); };
    if (std::ranges::none_of(names, is_named)) {
      name.refuse(fmt::format(R"(no workload is called "{}". {})", name.text(),
                              suggestion(name.text(), names)));
    }
    applies = applies || is_named(model::without_point(workload.name));
  }
  return applies;
}

[[noreturn]] void refuse_sourceless(const Value& entry, const std::vector<Workload>& workloads) {
  Metric unknown{.regex = "(.*)"};
  read_metric(Table(entry), unknown);  // A mistyped "regex" is the likelier cause.
  std::vector<std::string> known = time_names();
  known.emplace_back("peak_memory");
  for (const Workload& workload : workloads) {
    for (const Metric& metric : workload.metrics) {
      if (!metric.is_time() && applies_to(entry, workload, workloads)) {
        known.push_back(metric.judged.name);
      }
    }
  }
  const Value name = entry.at("name").value_or(entry);
  name.refuse(fmt::format(R"(nothing says how to read "{}". Add a regex or json key, or name a )"
                          "known metric. {}",
                          name.text(), suggestion(name.text(), known)));
}

void add_once(std::vector<Metric>& metrics, const Metric& metric, const Value& entry) {
  for (const Metric& earlier : metrics) {
    if (same_word(earlier.judged.name, metric.judged.name)) {
      entry.refuse(fmt::format(R"("{}" is already defined at {}. Rename or remove one of them.)",
                               metric.judged.name, earlier.place));
    }
  }
  metrics.push_back(metric);
}

}  // namespace

bool is_time_name(const std::string& name) {
  return std::ranges::any_of(time_names(),
                             [&](const std::string& time) { return same_word(time, name); });
}

bool asks_for_built_in(const std::string& name, const std::vector<Value>& metrics,
                       const Workload& workload) {
  const auto asks = [&](const Value& metric) {
    const auto own = metric.at("name");
    const auto tie = metric.at("workload");
    return own && same_word(own->text(), name) && !has_origin(Table(metric)) &&
           (!tie || std::ranges::any_of(tie->list(), [&](const Value& tied) {
             return same_word(tied.text(), model::without_point(workload.name));
           }));
  };
  return std::ranges::any_of(metrics, asks) &&
         std::ranges::none_of(workload.metrics, [&](const Metric& metric) {
           return same_word(metric.judged.name, name);
         });
}

void add_counted_metrics(Workload& workload, const std::vector<Value>& metrics, double threshold,
                         const std::string& place) {
  for (const char* name : {"instructions", "user_instructions", "kernel_instructions"}) {
    if (asks_for_built_in(name, metrics, workload)) {
      workload.counts_instructions = true;
      workload.metrics.push_back({.judged = {.name = name, .threshold = threshold},
                                  .regex = fmt::format(R"({}{}: (\d+))", vm::count_prefix, name),
                                  .place = place,
                                  .counts_instructions = true});
    }
  }
  if (asks_for_built_in("peak_memory", metrics, workload)) {
    workload.counts_memory = true;
    workload.metrics.push_back(
        {.judged = {.name = "peak_memory", .unit = "MiB", .threshold = threshold},
         .regex = fmt::format(R"({}peak_memory: (\d+))", vm::count_prefix),
         .place = place,
         .bare_unit = "B"});
  }
}

Metric parse_metric(const Table& metric, double threshold) {
  Metric parsed{.judged = {.threshold = threshold}};
  read_metric(metric, parsed);
  if (parsed.is_time()) {
    boost::to_lower(parsed.judged.name);
  }
  return parsed;
}

void assign_metrics(std::vector<Workload>& workloads, const std::vector<Value>& metrics,
                    double threshold) {
  std::vector<std::vector<Metric>> chosen(workloads.size());
  for (const Value& entry : metrics) {
    bool used = false;
    for (std::size_t i = 0; i < workloads.size(); ++i) {
      const auto metric = applies_to(entry, workloads[i], workloads)
                              ? metric_for(workloads[i], entry, threshold)
                              : std::nullopt;
      if (metric) {
        add_once(chosen[i], *metric, entry);
        used = true;
      }
    }
    if (!used) {
      refuse_sourceless(entry, workloads);
    }
  }
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    if (!chosen[i].empty()) {
      workloads[i].metrics = std::move(chosen[i]);
    }
  }
}

}  // namespace culprit::config

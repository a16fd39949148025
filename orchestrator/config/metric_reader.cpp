#include "config/metric_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"
#include "vm/host/bounded_text.h"
#include "vm/host/text.h"
#include "workloads/figure.h"

namespace culprit::config {
namespace {

using Part = workloads::Sighting::Part;

struct OutputPart {
  std::string text;
  const char* source = "";
  Part part = Part::Whole;
};

/// As a person would read it: no colours, and "\n" for every kind of line end.
std::string plain_text(std::string_view bytes) {
  static const RE2 line_end(R"(\r+\n?|\n\r)", RE2::Latin1);
  std::string text = vm::without_escapes(vm::without_bom(bytes));
  RE2::GlobalReplace(&text, line_end, "\n");
  return text;
}

/// A text for each stream, unless it was cut: then nothing may be read across the cut, nor from the
/// lines that it broke.
std::vector<OutputPart> parts_of(std::string_view out, std::string_view err) {
  std::vector<OutputPart> parts;
  for (const auto& [stream, source] :
       {std::pair(out, "standard output"), std::pair(err, "standard error")}) {
    if (!vm::was_cut(stream)) {
      parts.push_back({plain_text(stream), source});
      continue;
    }
    const std::string_view start = stream.substr(0, vm::output_limit / 2);
    const std::string_view end = stream.substr(stream.size() - vm::output_limit / 2);
    parts.push_back(
        {plain_text(start.substr(0, start.find_last_of("\r\n") + 1)), source, Part::Start});
    parts.push_back({plain_text(end.substr(std::min(end.find_first_of("\r\n"), end.size()))),
                     source, Part::End});
  }
  return parts;
}

workloads::Sightings sightings_in(const std::vector<OutputPart>& parts,
                                  const workloads::Finder& find) {
  workloads::Sightings all;
  for (const auto& [text, source, part] : parts) {
    workloads::Sightings found = find(text);
    for (workloads::Sighting& seen : found.all) {
      seen.part = part;
      seen.source = source;
      all.all.push_back(std::move(seen));
    }
    all.hint = all.hint.empty() ? found.hint : all.hint;
  }
  return all;
}

Reading no_value(Reading::State state, const Metric& metric, const std::string& cause) {
  return {.state = state,
          .cause = support::one_line(cause),
          .message = support::one_line(
              fmt::format(R"({}: metric "{}": {}.)", metric.place, metric.judged.name, cause))};
}

std::string why_absent(const Metric& metric, const std::string& hint, bool was_cut) {
  if (metric.is_time()) {
    return "the output has no report from time(1), and this machine cannot measure the command. "
           "Run it under `time -p`";
  }
  if (metric.regex.starts_with(vm::count_prefix)) {
    return "this machine cannot count that. Print it in the command, and give the metric a regex";
  }
  const std::string fix = was_cut ? "The middle of the output was too long to keep: print less"
                                  : "Change the metric to fit what the workload prints";
  if (metric.regex.empty()) {
    return fmt::format("{}. {}", hint, fix);
  }
  const std::string failed_row = hint.empty() ? "" : fmt::format(R"(, which says "{:.200}")", hint);
  return fmt::format("the regex '{}' matches nothing in the workload's output{}. {}", metric.regex,
                     failed_row, fix);
}

workloads::Sighting measured(const model::Times& times, const std::string& name) {
  const double cpu = name == "user" ? times.user : times.sys;
  return {.text = fmt::format("{:.9f} s", name == "real" ? times.real : cpu),
          .source = "culprit's own timing"};
}

bool looks_like_rate(const workloads::Found& found, const Metric& metric) {
  static const RE2 name(
      R"((?i)throughput|bandwidth|per.?sec|(?:^|[^a-z])(?:iops|[qrtf]ps|bw)(?:$|[^a-z])|/s(?:ec)?\b)");
  return workloads::is_rate(found.unit) ||
         std::ranges::any_of(found.shape.words, workloads::is_rate) ||
         (found.unit.empty() &&
          RE2::PartialMatch(metric.judged.name + ' ' + metric.regex + metric.json, name));
}

Reading reading_of(const workloads::Sightings& sightings, const Metric& metric, bool was_cut) {
  const auto figure = workloads::figure_of(sightings, {.unit = metric.judged.unit,
                                                       .bare_unit = metric.bare_unit,
                                                       .combine = metric.combine,
                                                       .decimal_mark = metric.decimal_mark,
                                                       .kilo = metric.kilo});
  if (const auto* found = std::get_if<workloads::Found>(&figure)) {
    if (!metric.has_direction && looks_like_rate(*found, metric)) {
      return no_value(Reading::State::Problem, metric,
                      fmt::format(R"(this is a rate ("{}"), and nothing says which way is better. )"
                                  R"(Add better = "higher", or "lower")",
                                  found->quote));
    }
    return {.state = Reading::State::Value,
            .value = found->value,
            .unit = found->unit,
            .shape = found->shape,
            .quote = support::one_line(found->quote),
            .last_digit = found->last_digit};
  }
  if (const auto* absent = std::get_if<workloads::Absent>(&figure)) {
    return no_value(Reading::State::Missing, metric, why_absent(metric, absent->hint, was_cut));
  }
  if (const auto* failed = std::get_if<workloads::Failed>(&figure)) {
    return no_value(Reading::State::Missing, metric, failed->reason);
  }
  return no_value(Reading::State::Problem, metric, std::get<workloads::Unreadable>(figure).reason);
}

Reading mean_of(const std::vector<Reading>& samples, const Metric& metric) {
  Reading mean = samples.front();
  std::vector<double> values;
  for (const Reading& sample : samples) {
    Reading reading = in_unit(sample, mean.unit);
    if (!reading.has_value()) {
      return reading;
    }
    if (const auto unlike = why_unlike(mean, reading)) {
      return no_value(
          Reading::State::Problem, metric,
          fmt::format(R"(two samples of one run, "{}" and "{}", cannot be compared. {})",
                      mean.quote, reading.quote, *unlike));
    }
    values.push_back(reading.value);
    mean.last_digit = std::min(mean.last_digit, reading.last_digit);
  }
  // From the first, so that equal samples give exactly their value.
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) {
    mean.value += (value - values.front()) / count;
  }
  for (const double value : values) {
    squares += std::pow(value - mean.value, 2);
  }
  mean.scatter =
      squares > 0 && mean.value != 0 ? std::sqrt(squares / (count - 1)) / std::abs(mean.value) : 0;
  return mean;
}

}  // namespace

struct MetricReader::Compiled {
  std::vector<std::pair<Metric, workloads::Finder>> metrics;
};

workloads::Finder finder_for(const Metric& metric) {
  if (!metric.regex.empty()) {
    return workloads::regex_finder(metric.regex);
  }
  if (!metric.json.empty()) {
    return workloads::json_finder(metric.json);
  }
  return metric.is_time() ? workloads::time_finder(metric.judged.name)
                          : workloads::will_it_scale_finder(metric.will_it_scale);
}

MetricReader::MetricReader(const Workload& workload) {
  Compiled compiled;
  for (const Metric& metric : workload.metrics) {
    compiled.metrics.emplace_back(metric, finder_for(metric));
  }
  compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

std::vector<Reading> MetricReader::read(std::string_view out, std::string_view err,
                                        const std::optional<model::Times>& times) const {
  const std::vector<OutputPart> parts = parts_of(out, err);
  std::vector<Reading> readings;
  for (const auto& [metric, find] : compiled_->metrics) {
    workloads::Sightings sightings = sightings_in(parts, find);
    if (sightings.all.empty() && metric.is_time() && times) {
      sightings.all.push_back(measured(*times, metric.judged.name));
    }
    readings.push_back(reading_of(sightings, metric, parts.size() > 2));
  }
  return readings;
}

std::vector<Reading> MetricReader::read(const std::vector<model::Sample>& samples) const {
  std::vector<std::vector<Reading>> by_metric(compiled_->metrics.size());
  for (const model::Sample& sample : samples) {
    std::vector<Reading> readings = read(sample.out, sample.err, sample.times);
    for (std::size_t i = 0; i < readings.size(); ++i) {
      by_metric[i].push_back(std::move(readings[i]));
    }
  }
  std::vector<Reading> means;
  means.reserve(by_metric.size());
  for (std::size_t i = 0; i < by_metric.size(); ++i) {
    means.push_back(mean_of(by_metric[i], compiled_->metrics[i].first));
  }
  return means;
}

Reading in_unit(Reading reading, const std::string& unit) {
  if (const auto value = workloads::convert({reading.value, reading.unit}, unit);
      value && reading.has_value()) {
    reading.value = *value;
    reading.last_digit = *workloads::convert({reading.last_digit, reading.unit}, unit);
    reading.unit = unit;
  }
  return reading;
}

std::optional<std::string> why_unlike(const Reading& one, const Reading& other) {
  if (one.shape.sources != other.shape.sources) {
    return fmt::format(
        "One is from {}, and the other from {}. Make the workload give it in one way",
        fmt::join(one.shape.sources, " and "), fmt::join(other.shape.sources, " and "));
  }
  if (one.shape.rows != other.shape.rows) {
    return "They are of different rows. Select rows that every commit prints, or combine them in "
           "the command if their number may vary";
  }
  if (one.unit != other.unit || one.shape.words != other.shape.words) {
    return "They may be in different units. Make the workload print one unit, or select the number "
           "together with its unit";
  }
  if (one.shape.kilos != other.shape.kilos) {
    return "Programs differ on how many bytes a KB has. Give the metric kilo = 1000 or kilo = 1024";
  }
  return std::nullopt;
}

}  // namespace culprit::config

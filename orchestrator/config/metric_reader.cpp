#include "config/metric_reader.h"

#include <fmt/format.h>

#include "support/text.h"
#include "workloads/figure.h"

namespace culprit::config {
namespace {

Reading no_value(Reading::State state, const Metric& metric, const std::string& cause) {
  return {.state = state,
          .message = support::one_line(
              fmt::format(R"({}: metric "{}": {}.)", metric.place, metric.judged.name, cause))};
}

std::string why_absent(const Metric& metric, const std::string& hint) {
  if (metric.is_time()) {
    return "the output has no report from time(1), and this machine cannot measure the command. "
           "Run it under `time -p`";
  }
  if (!metric.regex.empty()) {
    return fmt::format(
        "the regex '{}' matches nothing in the workload's output. Change it to fit "
        "what the workload prints",
        metric.regex);
  }
  return hint + ". Change the metric to fit what the workload prints";
}

workloads::Sighting measured(const model::Times& times, const std::string& name) {
  const double cpu = name == "user" ? times.user : times.sys;
  return {fmt::format("{} s", name == "real" ? times.real : cpu), {}};
}

Reading reading_of(const workloads::Sightings& sightings, const Metric& metric) {
  const auto figure = workloads::figure_of(sightings, {.unit = metric.judged.unit,
                                                       .bare_unit = metric.bare_unit,
                                                       .combine = metric.combine,
                                                       .decimal_mark = metric.decimal_mark});
  if (const auto* quantity = std::get_if<workloads::Quantity>(&figure)) {
    return {.state = Reading::State::Value, .value = quantity->value, .unit = quantity->unit};
  }
  if (const auto* absent = std::get_if<workloads::Absent>(&figure)) {
    return no_value(Reading::State::Missing, metric, why_absent(metric, absent->hint));
  }
  return no_value(Reading::State::Problem, metric, std::get<workloads::Unreadable>(figure).reason);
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
  const std::string output = workloads::plain_output(out, err);
  std::vector<Reading> readings;
  for (const auto& [metric, find] : compiled_->metrics) {
    workloads::Sightings sightings = find(output);
    if (sightings.all.empty() && metric.is_time() && times) {
      sightings.all.push_back(measured(*times, metric.judged.name));
    }
    readings.push_back(reading_of(sightings, metric));
  }
  return readings;
}

Reading in_earlier_unit(Reading reading, const std::string& earlier_unit, const Metric& metric) {
  if (!reading.has_value()) {
    return reading;
  }
  const auto value = workloads::convert({reading.value, reading.unit}, earlier_unit);
  if (!value) {
    return no_value(
        Reading::State::Problem, metric,
        fmt::format(R"(the unit changed from "{}" to "{}", and one cannot be converted )"
                    "to the other. Measure a figure that keeps its unit",
                    earlier_unit, reading.unit));
  }
  reading.value = *value;
  reading.unit = earlier_unit;
  return reading;
}

}  // namespace culprit::config

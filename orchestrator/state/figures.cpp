#include "state/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/errors.h"

namespace culprit::state {
namespace {

/// The first of the runs whose shape is the most common; `readings.size()` if none has a value.
std::size_t typical_among(const std::vector<config::Reading>& readings) {
  std::map<std::pair<std::string, workloads::Shape>, std::pair<std::size_t, std::size_t>> kinds;
  for (std::size_t i = readings.size(); i-- > 0;) {
    if (readings[i].has_value()) {
      auto& [count, from_the_end] = kinds[{readings[i].unit, readings[i].shape}];
      ++count;
      from_the_end = readings.size() - i;
    }
  }
  const auto most =
      std::ranges::max_element(kinds, {}, [](const auto& kind) { return kind.second; });
  return readings.size() - (kinds.empty() ? 0 : most->second.second);
}

}  // namespace

Figures figures_of(const std::vector<NamedRun>& runs, const config::Workload& workload,
                   std::size_t metric) {
  std::vector<config::Reading> readings;
  std::optional<std::string> first_unit;
  for (const NamedRun& named : runs) {
    auto& reading = readings.emplace_back(named.run->failure ? config::Reading()
                                                             : named.run->readings.at(metric));
    if (reading.has_value()) {
      first_unit = first_unit.value_or(reading.unit);
      reading = config::in_unit(reading, *first_unit);
    }
  }
  const std::size_t typical = typical_among(readings);
  const config::Metric& rules = workload.metrics.at(metric);
  Figures figures{.unit = typical < readings.size() ? readings[typical].unit : rules.judged.unit};
  std::map<std::string, std::vector<std::string>> objections;  // By name; empty for a like figure.
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const config::Reading& reading = readings[i];
    std::string why = reading.cause;
    if (reading.has_value()) {
      if (const auto unlike = config::why_unlike(readings[typical], reading)) {
        why = fmt::format("these two figures cannot be compared:\n  {}: {}\n  {}: {}\n{}",
                          runs[typical].name, readings[typical].quote, runs[i].name, reading.quote,
                          *unlike);
      }
      objections[runs[i].name].push_back(why);
      // Many programs leave out zeros at the end, so the finest digit counts.
      const int order = model::Metric::order_of(reading.value);
      double& finest = figures.last_digits.try_emplace(order, reading.last_digit).first->second;
      finest = std::min(finest, reading.last_digit);
    }
    figures.values.push_back(reading.has_value() && why.empty() ? std::optional(reading.value)
                                                                : std::nullopt);
    figures.why_none.push_back(std::move(why));
  }
  for (const auto& [name, each] : objections) {
    if (rules.judged.bisect && each.size() > 1 && std::ranges::count(each, "") == 0) {
      throw model::InputError(
          fmt::format("{}: metric \"{}\": {}.\nThe runs so far are stored, and will be read again.",
                      rules.place, rules.judged.name, each.front()));
    }
  }
  return figures;
}

}  // namespace culprit::state

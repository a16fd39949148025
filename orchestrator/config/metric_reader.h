#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/workload_settings.h"
#include "model/result.h"

namespace culprit::config {

/// What one run's output says about one metric.
struct Reading {
  enum class State {
    Value,
    Missing,  ///< The run gave none: it is not printed, its row failed, or it is nan.
    Problem,  ///< The config cannot read it, as when there are several different values.
  };
  State state = State::Missing;
  double value = 0;  ///< Finite.
  /// The metric's own unit if it has one; else the printed one, which can differ between runs.
  std::string unit;
  /// Unless there is a value: why not, and the fix if there is one. Safe to print.
  std::string cause;
  std::string message;  ///< `cause`, after the metric's place in the config and its name.
  workloads::Shape shape;
  std::string quote;      ///< The lines that gave the value. Safe to print.
  double last_digit = 0;  ///< See workloads::Found.
  double scatter = 0;     ///< Of the samples that `value` is the mean of, as a share of it.

  bool has_value() const { return state == State::Value; }
  std::optional<double> figure() const { return has_value() ? std::optional(value) : std::nullopt; }
};

/// Reads a workload's metrics from the stored output of its runs. Patterns are compiled once.
class MetricReader {
 public:
  explicit MetricReader(const Workload& workload);

  /// One reading for each of the workload's metrics, in their order. The streams must be as they
  /// were stored, which shows whether they were cut.
  std::vector<Reading> read(std::string_view out, std::string_view err,
                            const std::optional<model::Times>& times) const;
  /// The mean of each. If one sample gives no figure, or one of another shape, the run gives none.
  std::vector<Reading> read(const std::vector<model::Sample>& samples) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// Throws std::invalid_argument if the metric's pattern, path or name can never work.
workloads::Finder finder_for(const Metric& metric);

/// In that unit, if it can be converted; else as it is.
Reading in_unit(Reading reading, const std::string& unit);

/// Why two values of a metric cannot be compared, with the cure; nothing if they can.
std::optional<std::string> why_unlike(const Reading& one, const Reading& other);

}  // namespace culprit::config

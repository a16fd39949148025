#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/metric.h"
#include "vm/spec/workload_spec.h"
#include "workloads/figure.h"

namespace culprit::config {

/// [[metric]]
struct Metric {
  model::Metric judged;
  std::string regex;  ///< With neither this nor `json`: real, user or sys.
  std::string json;
  std::string place;          ///< "file:line", for messages.
  std::string will_it_scale;  ///< In place of `regex` or `json`: "average" or a column.
  std::string bare_unit;      ///< Of numbers printed without one, where that is not `judged.unit`.
  workloads::Combine combine = workloads::Combine::Refuse;
  workloads::DecimalMark decimal_mark = workloads::DecimalMark::Unknown;
  unsigned kilo = 0;
  bool has_direction = false;  ///< Somebody said which way is better.
  bool counts_instructions = false;

  /// Whether it is real, user or sys.
  bool is_time() const { return regex.empty() && json.empty() && will_it_scale.empty(); }
};

inline constexpr unsigned most_repeats = 100;

enum class PrepareFor { Once, EachRevision };

/// [workload] or one [[workload]], with its preset already expanded; or one point of its sweep.
struct Workload : vm::WorkloadSpec {
  std::string name;
  std::string preset;
  PrepareFor prepare_for = PrepareFor::Once;
  bool needs_network = false;  ///< The guest kernel must have TCP/IP, if only for loopback.
  std::vector<Metric> metrics;
  std::set<std::string> packages;       ///< A Linux guest gets a root for their sake.
  std::set<std::string> needs_in_root;  ///< Packages too, but only if there is a root anyway.
};

}  // namespace culprit::config

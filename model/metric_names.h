#pragma once

#include <string>
#include <vector>

// Each point of a sweep is a workload of its own, called "NAME[POINT]".
namespace culprit::model {

/// A metric, whatever other workloads a search has.
struct MetricId {
  std::string workload;
  std::string name;

  bool operator==(const MetricId&) const = default;
};

std::string name_at_point(const std::string& workload, const std::string& point);
/// The name that the config gives it.
std::string without_point(const std::string& workload);
/// "THREADS=4", or nothing.
std::string point_of(const std::string& workload);

/// What a report on these workloads calls the metric: "sys", "fio.iops" or "fio.iops[jobs=4]".
std::string label_of(const MetricId& metric, const std::vector<std::string>& workloads);
MetricId metric_labelled(const std::string& label, const std::string& workload,
                         const std::vector<std::string>& workloads);

}  // namespace culprit::model

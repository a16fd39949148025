#include "model/metric_names.h"

#include <algorithm>

namespace culprit::model {
namespace {

std::string label_prefix(const std::string& workload, const std::vector<std::string>& workloads) {
  const std::string own = without_point(workload);
  const bool alone = std::ranges::all_of(
      workloads, [&](const std::string& other) { return without_point(other) == own; });
  return alone ? "" : own + ".";
}

std::string label_suffix(const std::string& workload) {
  return workload.substr(without_point(workload).size());
}

}  // namespace

std::string name_at_point(const std::string& workload, const std::string& point) {
  return point.empty() ? workload : workload + "[" + point + "]";
}

std::string without_point(const std::string& workload) {
  return workload.substr(0, workload.find('['));
}

std::string point_of(const std::string& workload) {
  const std::string suffix = label_suffix(workload);
  return suffix.empty() ? suffix : suffix.substr(1, suffix.size() - 2);
}

std::string label_of(const MetricId& metric, const std::vector<std::string>& workloads) {
  return label_prefix(metric.workload, workloads) + metric.name + label_suffix(metric.workload);
}

MetricId metric_labelled(const std::string& label, const std::string& workload,
                         const std::vector<std::string>& workloads) {
  const std::string rest = label.substr(label_prefix(workload, workloads).size());
  return {workload, rest.substr(0, rest.size() - label_suffix(workload).size())};
}

}  // namespace culprit::model

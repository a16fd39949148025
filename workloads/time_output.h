#pragma once

#include <string_view>
#include <vector>

namespace culprit::workloads {

/// Seconds, as one call of time(1) printed them.
struct TimeReport {
  double real = 0;
  double user = 0;
  double sys = 0;
};

/// Every whole report in `output`, in order, in the format of the BSDs, GNU, busybox, bash, zsh,
/// ksh or csh. A lone line such as "user 12" is not a report.
std::vector<TimeReport> time_reports_in(std::string_view output);

}  // namespace culprit::workloads

#pragma once

#include <vector>

#include "config/settings.h"
#include "config/table.h"

// The parser of each section. Each throws model::InputError.
namespace culprit::config {

Source parse_source(Table table);
Build parse_build(Table table);
Machine parse_machine(Table table, const std::optional<Build>& build);
/// Adds the names of packages that a key lists.
void read_packages(Table& table, const std::string& key, std::set<std::string>& packages);
/// Gives the machine the root that its workloads need, and those that share a boot what they share.
void fit_together(Table table, Machine& machine, std::vector<Workload>& workloads);
Executor parse_executor(Table table);
Cache parse_cache(Table table);
Notify parse_notify(Table table);
Nightly parse_nightly(Table table);

/// Also gives the threshold that is each metric's default.
Search parse_search(Table table, double& threshold);

/// Each [[workload]] with its preset expanded and with those [[metric]] that apply to it.
std::vector<Workload> parse_workloads(const std::vector<Value>& workloads,
                                      const std::vector<Value>& metrics, double threshold);

/// A workload's `console` and `intervals`, once its command is known.
void read_console(Table& table, Workload& workload);

/// Whether one of `metrics` has this name and no source, and the workload has none of that name.
bool asks_for_built_in(const std::string& name, const std::vector<Value>& metrics,
                       const Workload& workload);

/// Gives the workload those counts, of instructions or of memory, that `metrics` ask of it.
void add_counted_metrics(Workload& workload, const std::vector<Value>& metrics, double threshold,
                         const std::string& place);

/// Gives the workload a metric for each time that is read off the console. A [[metric]] called
/// "boot" among `metrics` asks for that interval.
void add_console_metrics(Workload& workload, const std::vector<Value>& metrics, double threshold,
                         const std::string& place);

/// A step's least size, as a share.
double parse_threshold(const Value& value);

/// The name of a workload or variant, which must be fit for a label or a file name.
std::string plain_name(const std::string& name, const Value& place);

/// Whether a metric of this name needs no regex: real, user or sys.
bool is_time_name(const std::string& name);

/// A [[metric]] that inherits nothing.
Metric parse_metric(const Table& metric, double threshold);

/// Replaces each workload's default metrics by those of `metrics` that apply to it, if any do.
void assign_metrics(std::vector<Workload>& workloads, const std::vector<Value>& metrics,
                    double threshold);

}  // namespace culprit::config

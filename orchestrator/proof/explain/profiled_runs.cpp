#include "proof/explain/profiled_runs.h"

#include "config/metric_reader.h"
#include "proof/direct_run.h"
#include "state/stored_json.h"

namespace culprit::machine {

CULPRIT_STORED(Profile::Entry, samples, file)
CULPRIT_STORED(Profile, functions, stacks, source, caveat)
CULPRIT_STORED(Function, name, file, in_kernel)
CULPRIT_STORED(CallTree::Call, caller, function, instructions)
CULPRIT_STORED(CallTree, functions, calls)

}  // namespace culprit::machine

namespace culprit::proof {

CULPRIT_STORED(CountedRun, calls, value, idle, real)

namespace {

template <typename Work>
auto in_own_process(const DirectRun& run, Work work) {
  const std::string result = run.in_own_process([&] { return state::json_text(work()); });
  return nlohmann::json::parse(result).get<decltype(work())>();
}

}  // namespace

CountedRun count_run(state::Session& session, const bisect::MeasuredStep& step,
                     const state::Target& target) {
  DirectRun run(session.state, session.project, session.results, target, step.workload, "explain");
  run.profile_metric(step.metric);
  const unsigned cpus = session.project.settings_of(step.variant).machine.cpus;
  return in_own_process(run, [&] {
    CountedRun counted;
    const model::RunResult result = run.machine().count(run.request(), counted.calls);
    run.require_completed(result);
    const auto& times = result.times;
    if (times) {
      counted.real = times->real;
      counted.idle = std::max(times->real - (times->user + times->sys) / cpus, 0.0);
    }
    const config::Workload& workload = run.request().workload;
    const auto readings = config::MetricReader(workload).read(result.out, result.err, times);
    for (std::size_t i = 0; i < readings.size(); ++i) {
      const config::Metric& metric = workload.metrics[i];
      const config::Reading reading = config::in_unit(readings[i], step.unit);
      if (metric.judged.name == step.metric && reading.has_value() && reading.unit == step.unit) {
        counted.value = reading.value;
      }
    }
    return counted;
  });
}

machine::Profile sample_run(state::Session& session, const bisect::MeasuredStep& step,
                            const state::Target& target) {
  DirectRun run(session.state, session.project, session.results, target, step.workload, "explain");
  run.profile_metric(step.metric);
  return in_own_process(run, [&] {
    machine::Profile profile;
    run.require_completed(run.machine().profile(run.request(), profile));
    return profile;
  });
}

}  // namespace culprit::proof

#include "state/stored_json.h"

namespace culprit::model {

CULPRIT_STORED(Commit, id, parents, author, email, committed_at, subject, body, files)
CULPRIT_STORED(Metric, name, unit, higher_is_better, threshold, min_change, bisect, last_digits)
CULPRIT_STORED(Interval, low, high)
CULPRIT_STORED(Difference, before, after, change, interval, magnitude, regression)
CULPRIT_STORED(Level, position, value)
CULPRIT_STORED(Estimate, builds, runs)
CULPRIT_STORED(Span, metric, before, after, commits, difference, side, id, closed)
CULPRIT_STORED(Verification, trial, difference, recovered, problem)
CULPRIT_STORED(FunctionTime, name, file, before, after, touched, margin, share, callers)
CULPRIT_STORED(CallTime, name, caller, before, after)
CULPRIT_STORED(CounterChange, name, before, after)
CULPRIT_STORED(Share, value, interval, problem)
CULPRIT_STORED(LayoutCheck::Trial, layout, share)
CULPRIT_STORED(LayoutCheck, finished, problem, trials)
CULPRIT_STORED(InnerCommit, submodule, commit, candidates, dropped, mends, share)
CULPRIT_STORED(Part, name, diff, alone, others)
CULPRIT_STORED(Narrowing, finished, metric, variants, whole, problem, commits, all_parts, parts,
               share)
CULPRIT_STORED(FailureCount, failed, runs)
CULPRIT_STORED(BadRuns, failure, before, after, usual, slow)
CULPRIT_STORED(MetricId, workload, name)
CULPRIT_STORED(SweepPoint, point, difference, is_step)
CULPRIT_STORED(Step, span, kind, confidence, merged_by, candidates, runs_before, runs_after,
               config_changes, verifications, profile, profile_method, accepted, earlier, branch,
               narrowing, stacks, counters, layouts, generation, bad_runs, metric_id, sweep,
               releases, lists)
CULPRIT_STORED(Undecided::Suspect, before, after, chance)
CULPRIT_STORED(Undecided, span, reason, candidates, more_runs, on_axis)
CULPRIT_STORED(FailedStretch, kind, first, last, commits, first_is_exact, reaches_new_end, reason,
               id, closed, metric, before, within, last_reason, step)
CULPRIT_STORED(SettingsSwitch, commit, description, effects)
CULPRIT_STORED(MachineShift, metric, from, until, change)
CULPRIT_STORED(Point, commit, position)
CULPRIT_STORED(MetricReport, metric, total, remainder, noise, jitter, levels, workload, unexplained)
CULPRIT_STORED(Measurement, run_id, series, commit, metric, value, started_at, host, label)
CULPRIT_STORED(Cost, builds, runs, seconds)
CULPRIT_STORED(Setup, system, machine, workload, instruction_clock, commit_url, build, variant,
               by_hand)
CULPRIT_STORED(Suspect, commit, metric, reason)
CULPRIT_STORED(FunctionCost, name, file, in_kernel, own, whole, callees)
CULPRIT_STORED(NightlyFinding, id, text, commit, announced_at, note)
CULPRIT_STORED(Watch, nights, last_night, open, accepted, fixed)
CULPRIT_STORED(Report, finished, nightly, range, old_end, new_end, merge_base, length, setup,
               confidence, not_reproduced, expected, remaining, metrics, steps, minor_steps,
               undecided, gradual, failures, switches, machine_shifts, longest_unmeasured, notes,
               cost, points, measurements, commits, seconds_left, builds_repeat, differing_files,
               blind_spot, environment_moved_at, compare_options, watch, suspects)

CULPRIT_STORED(Failure, kind, reason, skipped)
CULPRIT_STORED(Column, label, commit, failure, counters)
CULPRIT_STORED(Cell, runs, centre, interval, difference, verdict)
CULPRIT_STORED(Row, metric, cells)
CULPRIT_STORED(Cause, commit, effect, is_exact)
CULPRIT_STORED(Comparison, finished, setup, confidence, columns, rows, bisect_commands, notes, cost,
               measurements, narrowings, is_check, causes)

}  // namespace culprit::model

namespace culprit::state {

CULPRIT_STORED(Target, commit, ready_made, variant, ranges, revert, cherry_pick, patches)

CULPRIT_STORED(ProbeRequest, kind, targets, workload, purpose, metric)

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string as_cbor(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

}  // namespace culprit::state

#include <array>
#include <nlohmann/json.hpp>

#include "model/mapped.h"
#include "report/formats/formats.h"
#include "report/narrative/culprits.h"
#include "report/narrative/narrative.h"

namespace culprit::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int json_format_version = 1;

template <typename Value, typename Convert = std::identity>
Json json_or_null(const std::optional<Value>& value, Convert convert = {}) {
  return value ? Json(std::invoke(convert, *value)) : Json();
}

/// Null for an empty one.
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_hashes(const std::vector<model::CommitId>& ids) {
  return mapped(ids, &model::CommitId::hex);
}

Json json_interval(const model::Interval& interval) {
  return Json::array({interval.low, interval.high});
}

Json json_difference(const model::Difference& difference) {
  return {{"change", json_or_null(difference.change)},
          {"interval", json_or_null(difference.interval, json_interval)},
          {"regression", difference.regression},
          {"level_before", difference.before},
          {"level_after", difference.after}};
}

template <typename Finding>
Json with_nightly_state(Json json, const Finding& finding) {
  if (!finding.id.empty()) {
    json["id"] = finding.id;
  }
  if (!finding.closed.empty()) {
    json["closed"] = finding.closed;
  }
  return json;
}

Json json_span(const model::Span& span) {
  Json json{{"metric", span.metric}, {"before", span.before.hex()}, {"after", span.after.hex()}};
  json.update(json_difference(span.difference));
  json["commits"] = span.commits;
  if (span.side) {
    json["side"] = name_of(*span.side);
  }
  return with_nightly_state(std::move(json), span);
}

Json json_verification(const model::Verification& verification) {
  const bool measured = verification.difference.has_value();
  return {{"trial", verification.trial},
          {"difference", json_or_null(verification.difference, json_difference)},
          {"recovered", measured ? Json(verification.recovered) : Json()},
          {"problem", measured ? Json() : Json(verification.problem)}};
}

Json json_function(const model::FunctionTime& function) {
  return {{"function", function.name},
          {"file", function.file},
          {"before", function.before},
          {"after", function.after},
          {"margin", function.margin},
          {"touched", function.touched},
          {"share", json_or_null(function.share)},
          {"callers", function.callers}};
}

Json json_call(const model::CallTime& call) {
  return {{"function", call.name},
          {"caller", json_or_null(call.caller)},
          {"before", call.before},
          {"after", call.after}};
}

Json json_counter(const model::CounterChange& counter) {
  return {{"name", counter.name}, {"before", counter.before}, {"after", counter.after}};
}

Json json_commit(const model::Commit& commit) {
  return {{"commit", commit.id.hex()},
          {"parents", json_hashes(commit.parents)},
          {"author", commit.author},
          {"email", commit.email},
          {"committed_at", commit.committed_at},
          {"subject", commit.subject},
          {"body", commit.body},
          {"files", commit.files}};
}

Json json_share(const model::Share& share) {
  return {{"share", json_or_null(share.value)},
          {"interval", share.value ? json_interval(share.interval) : Json()},
          {"problem", share.value ? Json() : Json(share.problem)}};
}

Json json_layouts(const model::LayoutCheck& check) {
  constexpr std::array verdicts{"unknown", "survives", "partly", "layout"};
  return {{"verdict", verdicts.at(static_cast<std::size_t>(check.verdict()))},
          {"trials", mapped(check.trials, [](const model::LayoutCheck::Trial& trial) {
             return Json{{"layout", trial.layout}, {"makes", json_share(trial.share)}};
           })}};
}

Json json_narrowing(const model::Narrowing& found) {
  const auto inner_commit = [](const model::InnerCommit& inner) {
    Json json = json_commit(inner.commit);
    json.update(Json{{"submodule", text_or_null(inner.submodule)},
                     {"candidates", inner.candidates},
                     {"dropped", inner.dropped},
                     {"mends", json_hashes(inner.mends)},
                     {"makes", json_share(inner.share)}});
    return json;
  };
  const auto part = [](const model::Part& each) {
    return Json{{"name", each.name},
                {"diff", each.diff},
                {"alone", json_or_null(each.alone, json_share)},
                {"others", json_or_null(each.others, json_share)}};
  };
  return {{"state", found.finished ? "finished" : "unfinished"},
          {"metric", found.metric},
          {"variants", found.variants},
          {"whole", json_or_null(found.whole, json_difference)},
          {"problem", text_or_null(found.problem)},
          {"commits", mapped(found.commits, inner_commit)},
          {"all_parts", found.all_parts},
          {"parts", mapped(found.parts, part)},
          {"makes", found.parts.empty() ? Json() : json_share(found.share)}};
}

Json json_bad_runs(const model::BadRuns& runs) {
  return {{"rate_before", runs.before.rate()},
          {"rate_after", runs.after.rate()},
          {"usual", runs.slow == 0 ? Json() : Json(runs.usual)},
          {"slow", runs.slow == 0 ? Json() : Json(runs.slow)}};
}

Json json_sweep_point(const model::SweepPoint& point) {
  return {{"point", point.point},
          {"difference", json_difference(point.difference)},
          {"step", point.is_step}};
}

Json json_step(const model::Step& step) {
  Json json{{"metric", step.span.metric}, {"kind", name_of(step.kind)}};
  json.update(json_span(step.span));
  json.update(Json{{"confidence", step.confidence},
                   {"merged_by", json_hashes(step.merged_by)},
                   {"branch", json_or_null(step.branch, json_difference)},
                   {"candidates", json_hashes(step.candidates)},
                   {"runs_before", step.runs_before},
                   {"runs_after", step.runs_after},
                   {"config_changes", step.config_changes},
                   {"verifications", mapped(step.verifications, json_verification)},
                   {"profile", mapped(step.profile, json_function)},
                   {"profile_method", step.profile_method},
                   {"stacks", mapped(step.stacks, json_call)},
                   {"counters", mapped(step.counters, json_counter)},
                   {"layouts", json_or_null(step.layouts, json_layouts)},
                   {"narrowing", json_or_null(step.narrowing, json_narrowing)},
                   {"bad_runs", json_or_null(step.bad_runs, json_bad_runs)},
                   {"sweep", mapped(step.sweep, json_sweep_point)},
                   {"releases", step.releases},
                   {"earlier", step.earlier},
                   {"accepted", json_or_null(step.accepted)}});
  return json;
}

Json json_numbered_steps(const model::Report& report) {
  Json steps = mapped(report.steps, json_step);
  for (const Culprit& culprit : culprits_of(report)) {
    for (const model::Step* step : culprit.steps) {
      steps[static_cast<std::size_t>(step - report.steps.data())]["number"] = culprit.number;
    }
  }
  return steps;
}

Json json_undecided(const model::Undecided& open) {
  Json json = json_span(open.span);
  json["reason"] = name_of(open.reason);
  json["candidates"] = mapped(open.candidates, [](const model::Undecided::Suspect& suspect) {
    return Json{{"before", suspect.before.hex()},
                {"after", suspect.after.hex()},
                {"chance", suspect.chance}};
  });
  json["more_runs"] = open.more_runs;
  return json;
}

Json json_failure(const model::FailedStretch& failure) {
  return with_nightly_state(
      {{"kind", model::name_of(failure.kind)},
       {"first", failure.first.hex()},
       {"last", failure.last.hex()},
       {"commits", failure.commits},
       {"first_is_exact", failure.first_is_exact},
       {"reaches_new_end", failure.reaches_new_end},
       {"reason", failure.reason},
       {"last_reason", failure.last_reason.empty() ? failure.reason : failure.last_reason},
       {"step", json_or_null(failure.step, json_step)},
       {"metric", text_or_null(failure.metric)},
       {"rate_before", json_or_null(failure.before, &model::FailureCount::rate)},
       {"rate_after", json_or_null(failure.within, &model::FailureCount::rate)}},
      failure);
}

Json json_switch(const model::SettingsSwitch& each) {
  return {{"commit", each.commit.hex()},
          {"description", each.description},
          {"effects", mapped(each.effects, json_span)}};
}

Json json_shift(const model::MachineShift& shift) {
  return {{"metric", shift.metric},
          {"from", shift.from},
          {"until", shift.until},
          {"change", shift.change}};
}

Json json_metric(const model::Metric& metric) {
  return {{"name", metric.name},
          {"unit", metric.unit},
          {"better", metric.higher_is_better ? "higher" : "lower"},
          {"threshold", metric.threshold},
          {"min_change", metric.min_change},
          {"bisect", metric.bisect}};
}

Json json_metric_report(const model::MetricReport& each) {
  Json json = json_metric(each.metric);
  json.update(Json{{"total", json_or_null(each.total, json_difference)},
                   {"remainder", each.remainder},
                   {"unexplained", mapped(each.unexplained, json_span)},
                   {"noise", each.noise},
                   {"jitter", each.jitter},
                   {"levels", mapped(each.levels, [](const model::Level& level) {
                      return Json{{"position", level.position}, {"value", level.value}};
                    })}});
  return json;
}

Json json_measurement(const model::Measurement& run) {
  Json json{{"run_id", run.run_id},
            {"series", run.series},
            {"commit", run.commit == model::CommitId{} ? Json() : Json(run.commit.hex())},
            {"metric", run.metric},
            {"value", run.value},
            {"started_at", run.started_at},
            {"host", run.host}};
  if (!run.label.empty()) {
    json["label"] = run.label;
  }
  return json;
}

Json json_cost(const model::Cost& cost) {
  return {{"builds", cost.builds}, {"runs", cost.runs}, {"seconds", cost.seconds}};
}

Json json_setup(const model::Setup& setup) {
  return {{"system", setup.system},
          {"variant", setup.variant},
          {"machine", setup.machine},
          {"workload", setup.workload},
          {"clock", setup.instruction_clock ? "instructions" : "real"},
          {"commit_url", setup.commit_url},
          {"build", setup.build}};
}

Json json_column(const model::Column& column) {
  return {{"label", column.label},
          {"commit", json_or_null(column.commit, json_commit)},
          {"counters", mapped(column.counters, json_counter)},
          {"failure", json_or_null(column.failure, [](const model::Failure& failure) {
             return Json{{"kind", model::name_of(failure.kind)}, {"reason", failure.reason}};
           })}};
}

Json json_cell(const model::Cell& cell) {
  const bool measured = cell.runs > 0;
  return {{"runs", cell.runs},
          {"centre", measured ? Json(cell.centre) : Json()},
          {"interval", cell.runs > 1 ? json_interval(cell.interval) : Json()},
          {"difference", json_or_null(cell.difference, json_difference)},
          {"verdict", name_of(cell.verdict)}};
}

Json json_row(const model::Row& row) {
  Json json = json_metric(row.metric);
  json["cells"] = mapped(row.cells, json_cell);
  return json;
}

Json json_suspect(const model::Suspect& suspect) {
  return {{"commit", suspect.commit.hex()}, {"metric", suspect.metric}, {"reason", suspect.reason}};
}

Json json_cause(const model::Cause& cause) {
  Json json = json_commit(cause.commit);
  json.update(Json{{"effect", cause.effect}, {"exact", cause.is_exact}});
  return json;
}

Json json_watch(const model::Watch& watch) {
  const auto finding = [](const model::NightlyFinding& each) {
    return Json{{"id", each.id},
                {"text", each.text},
                {"commit", each.commit.hex()},
                {"announced_at", each.announced_at},
                {"note", each.note}};
  };
  return {{"nights", watch.nights},
          {"last_night", watch.nights == 0 ? Json() : Json(watch.last_night)},
          {"open", mapped(watch.open, finding)},
          {"accepted", mapped(watch.accepted, finding)},
          {"fixed", mapped(watch.fixed, finding)}};
}

Json json_trend(const model::Trend& trend) {
  Json json = json_metric(trend.metric);
  json["tips"] = mapped(trend.tips, [](const model::Trend::Tip& tip) {
    return Json{{"commit", tip.commit.hex()}, {"measured_at", tip.measured_at},
                {"series", tip.series},       {"value", tip.value},
                {"chained", tip.chained},     {"joined", tip.is_joined}};
  });
  return json;
}

Json json_job(const model::Job& job) {
  Json json{{"config", job.config},
            {"variant", job.variant},
            {"state_folder", job.state_folder},
            {"alerts", job.alerts}};
  json.update(json_watch(job.watch));
  json["trends"] = mapped(job.trends, json_trend);
  return json;
}

/// In ASCII, so that no control character of a commit message reaches a terminal.
std::string json_text(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string as_json(const model::Report& report) {
  Json commits = Json::object();
  for (const auto& [id, commit] : report.commits) {
    // The keys are known to differ, and looking each one up takes a pass over all the others.
    commits.get_ref<Json::object_t&>().emplace_back(id.hex(), json_commit(commit));
  }
  const auto estimate = [](const model::Estimate& left) {
    return Json{{"builds", left.builds}, {"runs", left.runs}};
  };
  const auto point = [](const model::Point& each) {
    return Json{{"commit", each.commit.hex()}, {"position", each.position}};
  };
  return json_text({{"format", json_format_version},
                    {"state", report.finished ? "finished" : "unfinished"},
                    {"steps", json_numbered_steps(report)},
                    {"minor_steps", mapped(report.minor_steps, json_step)},
                    {"undecided", mapped(report.undecided, json_undecided)},
                    {"suspects", mapped(report.suspects, json_suspect)},
                    {"gradual", mapped(report.gradual, json_span)},
                    {"failures", mapped(report.failures, json_failure)},
                    {"cost", json_cost(report.cost)},
                    {"remaining", json_or_null(report.remaining, estimate)},
                    {"range", report.range},
                    {"old_end", report.old_end.hex()},
                    {"new_end", report.new_end.hex()},
                    {"merge_base", json_or_null(report.merge_base, &model::CommitId::hex)},
                    {"length", report.length},
                    {"longest_unmeasured", report.longest_unmeasured},
                    {"confidence", report.confidence},
                    {"not_reproduced", report.not_reproduced},
                    {"expected", json_or_null(report.expected)},
                    {"setup", json_setup(report.setup)},
                    {"switches", mapped(report.switches, json_switch)},
                    {"machine_shifts", mapped(report.machine_shifts, json_shift)},
                    {"builds_repeat", json_or_null(report.builds_repeat)},
                    {"differing_files", report.differing_files},
                    {"blind_spot", text_or_null(report.blind_spot)},
                    {"environment_moved_at", json_or_null(report.environment_moved_at)},
                    {"nightly", report.nightly ? json_watch(report.watch) : Json()},
                    {"notes", report.notes},
                    {"metrics", mapped(report.metrics, json_metric_report)},
                    {"points", mapped(report.points, point)},
                    {"commits", std::move(commits)},
                    {"measurements", mapped(report.measurements, json_measurement)}});
}

std::string as_json(const model::Comparison& comparison) {
  return json_text({{"format", json_format_version},
                    {"state", comparison.finished ? "finished" : "unfinished"},
                    {"columns", mapped(comparison.columns, json_column)},
                    {"metrics", mapped(comparison.rows, json_row)},
                    {"bisect_commands", comparison.bisect_commands},
                    {"narrowings", mapped(comparison.narrowings, json_narrowing)},
                    {"causes", mapped(comparison.causes, json_cause)},
                    {"cost", json_cost(comparison.cost)},
                    {"confidence", comparison.confidence},
                    {"setup", json_setup(comparison.setup)},
                    {"notes", comparison.notes},
                    {"measurements", mapped(comparison.measurements, json_measurement)}});
}

std::string as_json(const model::Overview& overview) {
  return json_text({{"format", json_format_version}, {"jobs", mapped(overview.jobs, json_job)}});
}

}  // namespace culprit::report

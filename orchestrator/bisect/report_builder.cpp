#include "bisect/report_builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "bisect/counters.h"
#include "bisect/step_history.h"
#include "bisect/sweeps.h"
#include "history/checkout.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::bisect {
namespace {

template <typename Item>
void append_to(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <typename Item, typename Key>
void append_new_to(std::vector<Item>& items, const std::vector<Item>& more, Key key) {
  for (const Item& item : more) {
    if (std::ranges::find(items, std::invoke(key, item), key) == items.end()) {
      items.push_back(item);
    }
  }
}

void add_workload(model::Report& report, const model::Report& part) {
  report.finished = report.finished && part.finished;
  report.not_reproduced = report.not_reproduced && part.not_reproduced;
  report.longest_unmeasured = std::max(report.longest_unmeasured, part.longest_unmeasured);
  append_to(report.metrics, part.metrics);
  append_to(report.steps, part.steps);
  append_to(report.minor_steps, part.minor_steps);
  append_to(report.undecided, part.undecided);
  append_to(report.gradual, part.gradual);
  append_to(report.suspects, part.suspects);
  append_to(report.machine_shifts, part.machine_shifts);
  append_new_to(report.failures, part.failures,
                [](const auto& failure) { return std::pair(failure.first, failure.metric); });
  if (part.builds_repeat && report.builds_repeat != false) {
    report.builds_repeat = part.builds_repeat;
  }
  report.blind_spot = report.blind_spot.empty() ? part.blind_spot : report.blind_spot;
  report.environment_moved_at = std::max(report.environment_moved_at, part.environment_moved_at);
  append_new_to(report.notes, part.notes, std::identity());
  append_new_to(report.points, part.points, &model::Point::position);
  for (std::size_t i = 0; i < part.switches.size(); ++i) {
    if (i < report.switches.size()) {
      append_to(report.switches[i].effects, part.switches[i].effects);
    } else {
      report.switches.push_back(part.switches[i]);
    }
  }
}

std::vector<std::string> notes_on(const search::Answer& answer, bool is_test) {
  if (is_test) {
    return answer.moved_old_end
               ? std::vector{fmt::format(
                     "The test does not pass at the old end. The first commit found to pass is {}.",
                     answer.moved_old_end->brief())}
               : std::vector<std::string>();
  }
  std::vector<std::string> notes;
  const auto note_end = [&](std::string_view end, const model::CommitId& asked,
                            const std::optional<model::CommitId>& used) {
    if (used) {
      notes.push_back(
          fmt::format("The {} end, {}, cannot be measured, so it was moved inward to {}, the "
                      "nearest commit found to work.",
                      end, asked.brief(), used->brief()));
    }
  };
  note_end("old", answer.report.old_end, answer.moved_old_end);
  note_end("new", answer.report.new_end, answer.moved_new_end);
  for (const model::CommitId& commit : answer.without_effect) {
    notes.push_back(
        fmt::format("{} makes a step, but the ends do not differ by it: the same change came "
                    "another way too, as a cherry-pick does, or a merge took it out again.",
                    commit.brief()));
  }
  return notes;
}

std::string describe_switch(const Bisection& bisection, const search::SwitchedSettings& switched) {
  const auto& from = bisection.range().ranges_in(switched.from);
  const auto& to = bisection.range().ranges_in(switched.to);
  std::vector<std::string> changes;
  for (std::size_t i = 0; i < bisection.spec().build_ranges.size(); ++i) {
    const auto before = std::ranges::count(from, i);
    if (before != std::ranges::count(to, i)) {
      changes.push_back(fmt::format("the build settings for {} {}",
                                    bisection.spec().build_ranges[i],
                                    before == 0 ? "start" : "end"));
    }
  }
  return fmt::to_string(fmt::join(changes, ", and "));
}

void describe_switches(model::Report& report, const Bisection& bisection) {
  const auto& switched = bisection.states().front().answer.switched;
  for (std::size_t i = 0; i < report.switches.size(); ++i) {
    model::SettingsSwitch& change = report.switches[i];
    change.description = describe_switch(bisection, switched.at(i));
    // The settings were measured alone only where one commit was built both ways.
    std::erase_if(change.effects, [&](const model::Span& effect) {
      if (effect.commits > 0) {
        report.undecided.push_back({.span = effect, .reason = model::OpenStep::Reason::Settings});
      }
      return effect.commits > 0;
    });
  }
}

void add_config_changes(model::Report& report, const state::State& state,
                        const state::Project& project, const state::Results& results,
                        const std::string& variant) {
  for (model::Step& step : report.steps) {
    const auto artifact_of = [&](const model::CommitId& commit) {
      return state.cache().find(results.build_of(project.target_at(commit, variant)).artifact);
    };
    const auto before = artifact_of(step.span.before);
    const auto after = artifact_of(step.span.after);
    if (before && after) {
      step.config_changes = build::config_changes(*before, *after);
    }
  }
}

/// Only what lies in the search's range; the series may hold far more.
void add_measurements(model::Report& report, const db::Store& store, const Bisection& bisection) {
  const search::SearchGraph& graph = bisection.range().graph();
  for (const WorkloadState& state : bisection.states()) {
    std::ranges::copy_if(state.gathered.measurements, std::back_inserter(report.measurements),
                         [&](const model::Measurement& one) {
                           const auto commit = graph.find(one.commit);
                           return commit && graph.borders_range(*commit);
                         });
    for (const std::string& series : state.gathered.series) {
      if (const std::string why = store.why_new(series); !why.empty()) {
        append_new_to(report.notes, {why}, std::identity());
      }
    }
  }
}

void add_estimate(model::Report& report, const Bisection& bisection, unsigned jobs) {
  model::Estimate& left = report.remaining.emplace();
  double seconds = 0;
  bool timed = true;
  for (const WorkloadState& state : bisection.states()) {
    left.builds = std::max(left.builds, state.answer.remaining.builds);
    left.runs += state.answer.remaining.runs;
    seconds += state.answer.remaining.runs * state.gathered.run_seconds;
    timed = timed && state.gathered.run_seconds > 0;
  }
  if (timed) {
    report.seconds_left =
        (seconds + left.builds * bisection.states().front().gathered.build_seconds) / jobs;
  }
}

std::vector<std::string> compare_options_for(const config::Settings& settings,
                                             const SearchSpec& spec) {
  std::vector<std::string> words;
  if (!spec.variant.empty()) {
    words = {"--variant", spec.variant};
  } else if (!settings.variants.empty()) {
    words = {"--no-variant"};
  }
  if (spec.workloads.size() < settings.workloads.size()) {
    for (const std::string& workload : spec.workloads) {
      words.insert(words.end(), {"--workload", workload});
    }
  }
  return words;
}

void add_commits(model::Report& report, const history::Repository& repository) {
  const auto add = [&](const model::CommitId& id) {
    if (!report.commits.contains(id)) {
      report.commits[id] = repository.commit(id);
    }
  };
  const auto add_span = [&](const model::Span& span) {
    add(span.before);
    add(span.after);
  };
  const auto add_step = [&](const model::Step& step) {
    add_span(step.span);
    report.commits[step.span.after].files =
        repository.changed_files(step.span.before, step.span.after);
    std::ranges::for_each(step.merged_by, add);
    std::ranges::for_each(step.candidates, add);
  };
  std::ranges::for_each(report.steps, add_step);
  std::ranges::for_each(report.minor_steps, add_step);
  for (const model::Undecided& open : report.undecided) {
    add_span(open.span);
    for (const auto& candidate : open.candidates) {
      add_span({.before = candidate.before, .after = candidate.after});
    }
  }
  for (const model::Suspect& suspect : report.suspects) {
    add(suspect.commit);
  }
  for (const model::FailedStretch& failure : report.failures) {
    add_span({.before = failure.first, .after = failure.last});
    if (failure.step) {
      add_step(*failure.step);
    }
  }
  for (const model::SettingsSwitch& change : report.switches) {
    add(change.commit);
    std::ranges::for_each(change.effects, add_span);
  }
  std::ranges::for_each(report.gradual, add_span);
  for (const model::MetricReport& metric : report.metrics) {
    std::ranges::for_each(metric.unexplained, add_span);
  }
  std::ranges::for_each(report.points, add, &model::Point::commit);
  std::ranges::for_each(report.measurements, add, &model::Measurement::commit);
}

/// A run that passes the timeout has become slower than that.
void time_timeouts(model::Report& report, state::Results& results, const state::Project& project,
                   const std::string& variant) {
  for (model::Step* step : provable_steps(report)) {
    if (!step->bad_runs || step->bad_runs->failure != model::Outcome::Timeout) {
      continue;
    }
    const auto runs_of = [&](const model::CommitId& commit) {
      return results.runs_of(project.target_at(commit, variant), step->metric_id.workload);
    };
    for (const state::Run* run : runs_of(step->span.before)) {
      if (!run->failure) {
        // The limit is in the host's time.
        step->bad_runs->usual =
            report.setup.instruction_clock ? run->attempt.seconds : run->seconds;
      }
    }
    for (const state::Run* run : runs_of(step->span.after)) {
      step->bad_runs->slow = run->attempt.time_limit;
    }
  }
}

/// "No step" says little if what changed never reached the workload.
void add_blind_spot(model::Report& report, const state::Results& results,
                    const state::Project& project, const std::string& variant) {
  std::set<std::string> artifacts;
  for (const model::CommitId& end : {report.old_end, report.new_end}) {
    const state::BuildStatus build = results.build_of(project.target_at(end, variant));
    if (build.successes.empty()) {
      return;
    }
    artifacts.insert(build.artifact);
    for (const std::string warning :
         nlohmann::json::parse(build.successes.back()->attempt.warnings)) {
      if (warning.starts_with(history::left_out_submodule)) {
        report.blind_spot = "a submodule was left out";
        append_new_to(report.notes, std::vector{"T" + support::one_line(warning).substr(1) + "."},
                      std::identity());
      }
    }
  }
  if (artifacts.size() == 1 && report.steps.empty() && report.undecided.empty() &&
      report.blind_spot.empty()) {
    const bool is_empty = artifacts.contains(support::digest_of_facts({}));
    report.blind_spot = is_empty ? "the artifact is empty" : "both ends build the same bytes";
    report.notes.emplace_back(
        is_empty ? "The build left nothing in $CULPRIT_OUT. See that the workload runs what the "
                   "commit builds."
                 : "Both ends gave the same artifact. If the commits should change it, see that "
                   "the build "
                   "takes nothing from an earlier one, as through a shared folder.");
  }
}

}  // namespace

model::Report findings_of(const state::Project& project, const Bisection& bisection) {
  model::Report report;
  for (const WorkloadState& state : bisection.states()) {
    model::Report part = state.answer.report;
    append_to(part.notes, notes_on(state.answer, project.settings().has_test()));
    part.differing_files.assign(state.gathered.differing_files.begin(),
                                state.gathered.differing_files.end());
    for (model::MetricReport& metric : part.metrics) {
      metric.workload = state.workload;
    }
    for (model::FailedStretch& failure : part.failures) {
      if (project.settings().has_test()) {
        failure.kind = model::Outcome::Test;
      }
      if (failure.step) {
        failure.step->metric_id.workload = state.workload;
      }
    }
    if (&state == bisection.states().data()) {
      report = std::move(part);
    } else {
      add_workload(report, part);
    }
  }
  sort_largest_first(report);
  std::ranges::sort(report.points, {}, &model::Point::position);
  report.range = bisection.spec().range;
  report.setup = bisection.spec().setup;
  report.confidence = project.settings().search.confidence;
  if (!report.finished) {
    add_estimate(report, bisection, project.settings().search.jobs);
  }
  for (const model::Step& step : report.steps) {
    report.commits[step.span.after] = project.repository().commit(step.span.after);
  }
  return report;
}

model::Report build_report(const state::State& state, const state::Project& project,
                           state::Results& results, const Bisection& bisection,
                           state::SearchId search) {
  model::Report report = findings_of(project, bisection);
  report.cost = state::cost_of(state, search);
  report.compare_options = compare_options_for(project.settings(), bisection.spec());
  describe_switches(report, bisection);
  add_config_changes(report, state, project, results, bisection.spec().variant);
  time_timeouts(report, results, project, bisection.spec().variant);
  if (!report.metrics.empty()) {
    add_blind_spot(report, results, project, bisection.spec().variant);
  }
  add_measurements(report, state.store(), bisection);
  add_counters(report, state.store());
  add_sweeps(report);
  add_commits(report, project.repository());
  add_step_history(report, project.repository());
  return report;
}

}  // namespace culprit::bisect

#include "bisect/started_search.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "bisect/opened_search.h"
#include "bisect/proofs.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "state/overrules.h"
#include "state/saved_reports.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::bisect {

StartedSearch::StartedSearch(state::Session& session, state::SearchKind kind,
                             const std::string& ends, const SearchSpec& spec, Completion completion)
    : session_(session),
      bisection_(session.state.store(), session.project, session.results, spec),
      completion_(std::move(completion)) {
  bisection_.plan();
  std::string identity = ends;
  for (const WorkloadState& state : bisection_.states()) {
    identity += state.gathered.series.front();
  }
  const state::State& state = session.state;
  const config::Settings& settings = session.project.settings();
  const auto previous = state::latest_search(state, settings.file, searches_of_ranges);
  db::Transaction transaction = state.store().transaction();
  id_ = state::resume_search(state, settings, kind, support::digest_of_bytes(identity),
                             spec_to_json(spec));
  session.keys.record(id_, previous ? std::optional(previous->id) : std::nullopt);
  const model::Report known = save();
  transaction.commit();
  earlier_cost_ = known.cost;
  spdlog::info("{} {}: {}, on {}", known.cost.builds > 0 ? "continuing" : "searching",
               support::one_line(spec.range), support::count_of(known.length - 1, "commit"),
               spec.setup.machine);
}

void StartedSearch::run(const control::Drive& drive, const control::Limits& limits,
                        Listener listener) {
  listener_ = std::move(listener);
  drive(*this, limits);
}

model::Report StartedSearch::save() {
  const state::State& state = session_.state;
  model::Report report = build_report(state, session_.project, session_.results, bisection_, id_);
  if (completion_) {
    completion_(report, session_.project.repository());
  }
  db::Transaction transaction = state.store().transaction();
  session_.keys.record(id_);
  state::save_report(state, id_, report);
  transaction.commit();
  saved_ = true;
  return report;
}

model::Report StartedSearch::report() {
  const db::Store& store = session_.state.store();
  session_.results.refresh();
  bisection_.plan();
  db::Transaction transaction = store.transaction();
  model::Report report = save();
  store.stop_search(id_, report.finished);
  transaction.commit();
  add_proofs(report, store, id_);
  std::ranges::copy(session_.state.options_for(session_.project.settings().file),
                    std::back_inserter(report.compare_options));
  return report;
}

std::vector<state::ProbeRequest> StartedSearch::next(
    const std::vector<state::ProbeRequest>& pending, std::size_t slots) {
  bisection_.allow_profiles(session_.state.cache());
  auto requests = bisection_.plan(pending, slots);
  for (const WorkloadState& state : bisection_.states()) {
    const auto series = mapped(state.gathered.series, [&](const std::string& key) {
      return session_.results.series_named(key, state.workload);
    });
    state::refuse_unread_metrics(series, state.answer.report.finished ? 1 : 2);
    refuse_if_nothing_works(state);
    if (const std::size_t cold = state.answer.cold_runs; cold > 0) {
      throw model::InputError(fmt::format(
          "under the workload {}, every build measures differently after its first {}, as when a "
          "cache fills. Builds that are run more often would seem to differ from the others. "
          "Empty that cache in the workload's `setup`, or add {} to its `warmups`",
          state.workload, support::count_of(cold, "run"), cold));
    }
  }
  const model::Report findings = findings_of(session_.project, bisection_);
  spdlog::debug("planned: {} named, {} open, {} failing; next: {}",
                support::count_of(findings.steps.size(), "step"), findings.undecided.size(),
                findings.failures.size(),
                requests.empty() ? "nothing" : describe(requests.front()));
  if (listener_) {
    listener_(findings);
  }
  saved_ = false;
  return requests;
}

void StartedSearch::while_waiting() {
  if (!saved_) {
    saving_.run_if_due([this] { save(); });
  }
}

void StartedSearch::refuse_if_nothing_works(const WorkloadState& state) {
  static constexpr int command_not_found = 127;
  const SearchSpec& spec = bisection_.spec();
  const search::Record& record = state.gathered.record;
  if (std::ranges::any_of(record.runs, [](const auto& run) { return !run.observation.failure; })) {
    return;
  }
  // More builds would only say the same where, at both ends, the shell finds no such program or
  // culprit's own part fails.
  const auto at_both_ends = [&](const auto& happened) {
    return std::ranges::all_of(std::array{spec.old_end, spec.new_end}, [&](const auto& end) {
      return std::ranges::any_of(
          session_.results.runs_of(session_.project.target_at(end, spec.variant), state.workload),
          happened);
    });
  };
  const bool is_own_fault =
      at_both_ends([](const state::Run* run) { return run->failure == model::Outcome::Transfer; });
  if (!state.answer.report.finished && !is_own_fault &&
      !at_both_ends([](const state::Run* run) { return run->exit_status == command_not_found; })) {
    return;
  }
  std::string reason;
  model::CommitId example = spec.old_end;
  std::vector<state::Target> tried;
  for (const auto& [subject, build] : record.builds) {
    tried.push_back(bisection_.range().target_of(subject));
    if (reason.empty() || subject.commit == spec.new_end) {
      example = subject.commit;
      reason = build.reason;
    }
  }
  if (!record.runs.empty()) {
    example = record.runs.front().subject.commit;
    reason = record.runs.front().reason;
  }
  // The cause then lies outside the commits, and once it is mended they deserve another try.
  state::forgive_failures(session_.state, session_.results, tried, "nothing in the range worked");
  if (is_own_fault) {
    throw model::HostError(
        fmt::format("at both ends of {}, {}\nNo commit is blamed for it. See `culprit log {}`",
                    spec.range, reason, example.brief()));
  }
  if (session_.project.settings().has_test()) {
    throw model::InputError(
        fmt::format("the test passes at neither end of {}. At {}: {}\nSee `culprit log {}`, then "
                    "mend the test, or give an older first end",
                    spec.range, example.brief(), reason, example.brief()));
  }
  throw model::InputError(fmt::format(
      "no commit that was tried in {} {}. For {}: {}\nSee `culprit log {}`, then mend {} or the "
      "host",
      spec.range, record.runs.empty() ? "builds or can be tested" : "runs the workload",
      example.brief(), reason, example.brief(), session_.project.settings().file.string()));
}

}  // namespace culprit::bisect

#include "compare/comparer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "bisect/gather.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "state/overrules.h"
#include "state/stored_json.h"
#include "support/digest.h"

namespace culprit::compare {
Comparer::Comparer(state::Session& session, Layout layout, std::size_t most_rounds, Start start,
                   Listener listener)
    : session_(session), layout_(std::move(layout)), listener_(std::move(listener)) {
  limits_.confidence = session.project.settings().search.confidence;
  limits_.most_rounds = most_rounds;
  limits_.least_rounds = std::min(limits_.least_rounds, most_rounds);
  std::vector<std::string> labels;
  std::vector<state::Target> targets;
  std::string columns;
  for (const Column& entry : layout_.columns) {
    labels.push_back(entry.label);
    targets.push_back(entry.target);
    for (const std::string& workload : layout_.workloads) {
      columns += identity_of(session, entry, workload) + " ";
    }
  }
  identity_ = support::digest_of_bytes(columns);
  if (start == Start::Afresh) {
    start_afresh();
  }
  const db::Store& store = session.state.store();
  db::Transaction transaction = store.transaction();
  const auto earlier = store.comparison_restarts(identity_);
  id_ = state::resume_search(
      session.state, session.project.settings(), state::SearchKind::Compare,
      fmt::format("{}/{}", identity_, earlier),
      state::json_text(
          {{"columns", labels}, {"targets", targets}, {"workloads", layout_.workloads}}));
  session.keys.record(id_);
  transaction.commit();
  review();
}

void Comparer::start_afresh() const {
  std::vector<state::Target> failed;
  for (const Column& entry : layout_.columns) {
    if (!session_.results.build_of(entry.target).builds()) {
      failed.push_back(entry.target);
    }
  }
  db::Transaction transaction = session_.state.store().transaction();
  session_.state.store().add_comparison_restart(identity_);
  state::forgive_failures(session_.state, session_.results, failed, "compared afresh");
  transaction.commit();
}

void Comparer::review() {
  session_.results.refresh();
  tables_.clear();
  for (const std::string& workload : layout_.workloads) {
    tables_.push_back(
        judge_rounds(layout_, gather_rounds(session_, id_, layout_, workload), limits_));
  }
  listener_(*this);
}

std::vector<const state::Series*> Comparer::series_under(const std::string& workload) const {
  return mapped(layout_.columns, [&](const Column& entry) {
    return &session_.results.series(entry.target, workload);
  });
}

void Comparer::mark_pause() const {
  for (const std::string& workload : layout_.workloads) {
    bisect::mark_pause(session_.state.store(), series_under(workload));
  }
}

bool Comparer::finished() const {
  return std::ranges::all_of(tables_, [](const WorkloadTable& one) { return one.open.empty(); });
}

std::vector<state::ProbeRequest> Comparer::next(const std::vector<state::ProbeRequest>& pending,
                                                std::size_t slots) {
  review();
  for (const WorkloadTable& judged : tables_) {
    if (std::ranges::all_of(judged.runs.columns, [](const ColumnRuns& column) {
          return column.given_up || column.count.runs > 0;
        })) {
      state::refuse_unread_metrics(series_under(judged.runs.workload), judged.open.empty() ? 1 : 2);
    }
  }
  refuse_if_nothing_works();
  if (auto builds = builds_to_start(pending)) {
    builds->resize(std::min(builds->size(), slots));
    return *builds;
  }
  return rounds_to_start(pending, slots);
}

// Nothing once all are built. Every build is fresh: revisions lie far apart, and there is no later
// step at which a stale object would be caught.
std::optional<std::vector<state::ProbeRequest>> Comparer::builds_to_start(
    const std::vector<state::ProbeRequest>& pending) {
  const auto build_key = [&](const state::Target& target) {
    return session_.keys.recipe_of(target) + target.commit_hex();
  };
  std::set<std::string> started;
  for (const state::ProbeRequest& request : pending) {
    if (request.kind != state::ProbeRequest::Kind::Run) {
      started.insert(build_key(request.targets.front()));
    }
  }
  std::map<db::Id, std::string> artifacts{{0, ""}};
  for (const Column& entry : layout_.columns) {
    if (const state::BuildStatus build = session_.results.build_of(entry.target);
        !build.successes.empty() && !finished()) {
      artifacts[build.successes.back()->attempt.id] = build.artifact;
    }
  }
  const std::string& newest = artifacts.rbegin()->second;
  std::vector<state::ProbeRequest> requests;
  for (const Column& entry : layout_.columns) {
    const state::BuildStatus build = session_.results.build_of(entry.target);
    const bool ready = build.state == model::BuildState::Built && build.fresh() &&
                       (newest.empty() || session_.results.built_alike(build.artifact, newest));
    if (!ready && !build_failure_of(build) && started.insert(build_key(entry.target)).second) {
      requests.push_back({state::ProbeRequest::Kind::FreshBuild, {entry.target}});
    }
  }
  return started.empty() ? std::nullopt : std::optional(requests);
}

std::vector<state::ProbeRequest> Comparer::rounds_to_start(
    const std::vector<state::ProbeRequest>& pending, std::size_t slots) {
  struct Wish {
    std::size_t turn = 0;
    const WorkloadTable* judged = nullptr;
  };
  std::vector<Wish> wishes;
  for (const WorkloadTable& judged : tables_) {
    const WorkloadRounds& runs = judged.runs;
    if (judged.open.empty()) {
      continue;
    }
    if (session_.project.settings().machine.share_boots) {
      wishes.clear();  // The rounds of the last open workload run the others too.
    }
    // The first round goes alone, to show mistakes. Later, spare jobs work up to half as far ahead.
    const std::size_t ahead = runs.rounds == 0 ? 1 : std::max<std::size_t>(2, runs.rounds / 2);
    const std::size_t allowed = std::min(ahead, limits_.most_rounds - runs.rounds);
    const auto under_way =
        std::ranges::count(pending, runs.workload, &state::ProbeRequest::workload);
    for (auto extra = static_cast<std::size_t>(under_way); extra < allowed; ++extra) {
      wishes.push_back({runs.probes + extra, &judged});
    }
  }
  // Workloads take turns, so that a comparison that is stopped has something of each.
  std::ranges::sort(wishes, {}, [](const Wish& wish) { return std::pair(wish.turn, wish.judged); });
  wishes.resize(std::min(wishes.size(), slots));
  return mapped(wishes, [&](const Wish& wish) { return round_for(*wish.judged, wish.turn); });
}

state::ProbeRequest Comparer::round_for(const WorkloadTable& judged, std::size_t turn) {
  const std::string& workload = judged.runs.workload;
  // Columns that are the same thing share their runs out by lot, so they run together.
  std::set<std::string> wanted;
  for (const WorkloadTable& other : tables_) {
    if (&other == &judged || session_.project.settings().machine.share_boots) {
      for (const std::size_t column : other.open) {
        wanted.insert(identity_of(session_, layout_.columns[column], workload));
      }
    }
  }
  state::ProbeRequest request{.kind = state::ProbeRequest::Kind::Run, .workload = workload};
  for (const std::size_t column :
       shuffled_places(layout_.columns.size(), session_.project.settings().search.seed, turn)) {
    if (wanted.contains(identity_of(session_, layout_.columns[column], workload))) {
      request.targets.push_back(layout_.columns[column].target);
    }
  }
  return request;
}

void Comparer::refuse_if_nothing_works() {
  if (!std::ranges::all_of(tables_,
                           [](const WorkloadTable& one) { return one.table.columns.empty(); })) {
    return;
  }
  const model::Failure failure =
      tables_.front().runs.columns.front().given_up.value_or(model::Failure());
  // The cause then lies outside the columns, and once it is mended they deserve another try.
  start_afresh();
  throw model::InputError(fmt::format(
      "nothing that is compared builds and runs. For {} ({}): {}\nMend {} or the host, then run "
      "the same command again",
      layout_.columns.front().label, model::name_of(failure.kind), failure.reason,
      session_.project.settings().file.string()));
}

}  // namespace culprit::compare

#include "compare/comparer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "bisect/gather.h"
#include "model/errors.h"
#include "state/json.h"
#include "support/digest.h"

namespace culprit::run {
namespace {

constexpr auto compare_kind = "compare";
/// The topic of an annotation that ends the comparison whose identity is its subject.
constexpr auto afresh_topic = "compare afresh";

}  // namespace

Comparer::Comparer(Lab& lab, Lineup lineup, std::size_t most_rounds, Start start)
    : lab_(lab), lineup_(std::move(lineup)) {
  limits_.confidence = lab.settings().search.confidence;
  limits_.most_rounds = most_rounds;
  limits_.least_rounds = std::min(limits_.least_rounds, most_rounds);
  std::vector<std::string> labels;
  std::string columns;
  for (const Entrant& entrant : lineup_.entrants) {
    labels.push_back(entrant.label);
    for (const std::string& workload : lineup_.workloads) {
      columns += identity_of(lab, entrant, workload) + " ";
    }
  }
  identity_ = support::digest_of_bytes(columns);
  if (start == Start::Afresh) {
    start_afresh();
  }
  const auto earlier = std::ranges::count(lab.store().annotations(afresh_topic), identity_,
                                          &db::AnnotationRow::subject);
  lab.take_up(compare_kind, fmt::format("{}/{}", identity_, earlier),
              json_text({{"columns", labels}, {"workloads", lineup_.workloads}}));
  review();
}

void Comparer::start_afresh() const {
  db::Transaction transaction = lab_.store().transaction();
  lab_.store().annotate(afresh_topic, identity_, "{}");
  for (const Entrant& entrant : lineup_.entrants) {
    const BuildStatus build = lab_.build_of(entrant.target);
    if (build_failure_of(build) && build.reason != skipped_by_hand) {
      lab_.store().add_overrule(entrant.target.commit_hex(), false, "compared afresh");
    }
  }
  transaction.commit();
}

void Comparer::review() {
  lab_.ledger().refresh();
  standings_.clear();
  for (const std::string& workload : lineup_.workloads) {
    standings_.push_back(judge_rounds(lineup_, gather_rounds(lab_, lineup_, workload), limits_));
  }
}

void Comparer::mark_pause() const {
  db::Id last = 0;
  for (const std::string& workload : lineup_.workloads) {
    for (const Entrant& entrant : lineup_.entrants) {
      for (const LedgerRun& run : series_under(lab_, entrant, workload).runs) {
        last = std::max(last, run.attempt.probe_id);
      }
    }
  }
  const std::string subject = std::to_string(last);
  if (last > 0 && std::ranges::count(lab_.store().annotations(pause_topic), subject,
                                     &db::AnnotationRow::subject) == 0) {
    lab_.store().annotate(pause_topic, subject, "{}");
  }
}

bool Comparer::finished() const {
  return std::ranges::all_of(standings_, [](const Standing& one) { return one.open.empty(); });
}

std::vector<Order> Comparer::next(const std::vector<Order>& pending, std::size_t slots) {
  review();
  for (const Standing& standing : standings_) {
    refuse_unreadable_metrics(standing);
  }
  refuse_if_nothing_works();
  if (auto builds = builds_to_start(pending)) {
    builds->resize(std::min(builds->size(), slots));
    return *builds;
  }
  return rounds_to_start(pending, slots);
}

// Nothing once all are built. Every build is clean: revisions lie far apart, and there is no later
// step at which a stale object would be caught.
std::optional<std::vector<Order>> Comparer::builds_to_start(const std::vector<Order>& pending) {
  const auto build_key = [&](const Target& target) {
    return lab_.catalog().recipe_of(target) + target.commit_hex();
  };
  std::set<std::string> started;
  for (const Order& order : pending) {
    if (order.kind != Order::Kind::Run) {
      started.insert(build_key(order.targets.front()));
    }
  }
  std::vector<Order> orders;
  for (const Entrant& entrant : lineup_.entrants) {
    const BuildStatus build = lab_.build_of(entrant.target);
    const bool ready = build.state == model::BuildState::Built && build.clean;
    if (!ready && !build_failure_of(build) && started.insert(build_key(entrant.target)).second) {
      orders.push_back({Order::Kind::CleanBuild, {entrant.target}});
    }
  }
  return started.empty() ? std::nullopt : std::optional(orders);
}

std::vector<Order> Comparer::rounds_to_start(const std::vector<Order>& pending, std::size_t slots) {
  struct Wish {
    std::size_t turn = 0;
    const Standing* standing = nullptr;
  };
  std::vector<Wish> wishes;
  for (const Standing& standing : standings_) {
    const WorkloadRounds& runs = standing.runs;
    if (standing.open.empty()) {
      continue;
    }
    // The first round goes alone, to show mistakes. Later, spare jobs work up to half as far ahead.
    const std::size_t ahead = runs.rounds == 0 ? 1 : std::max<std::size_t>(2, runs.rounds / 2);
    const std::size_t allowed = std::min(ahead, limits_.most_rounds - runs.rounds);
    const auto under_way = std::ranges::count(pending, runs.workload, &Order::workload);
    for (auto extra = static_cast<std::size_t>(under_way); extra < allowed; ++extra) {
      wishes.push_back({runs.probes + extra, &standing});
    }
  }
  // Workloads take turns, so that a comparison that is stopped has something of each.
  std::ranges::sort(wishes, {},
                    [](const Wish& wish) { return std::pair(wish.turn, wish.standing); });
  wishes.resize(std::min(wishes.size(), slots));
  std::vector<Order> orders;
  orders.reserve(wishes.size());
  for (const Wish& wish : wishes) {
    orders.push_back(round_for(*wish.standing, wish.turn));
  }
  return orders;
}

Order Comparer::round_for(const Standing& standing, std::size_t turn) {
  const std::string& workload = standing.runs.workload;
  // Columns that are the same thing share their runs out by lot, so they run together.
  std::set<std::string> wanted;
  for (const std::size_t column : standing.open) {
    wanted.insert(identity_of(lab_, lineup_.entrants[column], workload));
  }
  Order order{.kind = Order::Kind::Run, .workload = workload};
  for (const std::size_t column :
       shuffled_places(lineup_.entrants.size(), lab_.settings().search.seed, turn)) {
    if (wanted.contains(identity_of(lab_, lineup_.entrants[column], workload))) {
      order.targets.push_back(lineup_.entrants[column].target);
    }
  }
  return order;
}

// One column that prints nothing has failed; two, with never a value, are a mistake in the config.
void Comparer::refuse_unreadable_metrics(const Standing& standing) {
  const config::Workload& workload = workload_named(lab_.settings(), standing.runs.workload);
  for (std::size_t metric = 0; metric < workload.metrics.size(); ++metric) {
    std::size_t completed = 0;
    bool ever_read = false;
    std::string problem;
    for (const Entrant& entrant : lineup_.entrants) {
      const Series& series = series_under(lab_, entrant, workload.name);
      completed += series.completed_commits.count(entrant.target.commit_hex());
      ever_read = ever_read || series.ever_read[metric];
      problem = series.problems[metric].empty() ? problem : series.problems[metric];
    }
    const bool all_tried = std::ranges::all_of(standing.runs.columns, [](const ColumnRuns& column) {
      return column.given_up || column.good + column.failed > 0;
    });
    if (!ever_read && all_tried && completed >= (standing.open.empty() ? 1U : 2U)) {
      throw model::InputError(problem + "\nThe runs so far are stored, and will be read again.");
    }
  }
}

void Comparer::refuse_if_nothing_works() {
  if (!std::ranges::all_of(standings_,
                           [](const Standing& one) { return one.table.columns.empty(); })) {
    return;
  }
  const model::Failure failure =
      standings_.front().runs.columns.front().given_up.value_or(model::Failure());
  // The cause then lies outside the columns, and once it is mended they deserve another try.
  start_afresh();
  throw model::InputError(fmt::format(
      "nothing that is compared builds and runs. For {} ({}): {}\nMend {} or the host, then run "
      "the same command again",
      lineup_.entrants.front().label, model::name_of(failure.kind), failure.reason,
      lab_.settings().file.string()));
}

}  // namespace culprit::run

#include "compare/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "compare/bisect_commands.h"
#include "compare/comparer.h"
#include "compare/comparison_builder.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "state/saved_reports.h"
#include "state/stored_json.h"
#include "support/text.h"

namespace culprit::compare {
namespace {

void announce(const state::State& state, const Comparer& comparer, const control::Limits& limits) {
  const std::size_t columns = comparer.layout().columns.size();
  if (comparer.finished()) {
    spdlog::info("this comparison was finished earlier; --fresh measures it again");
    return;
  }
  const model::Cost spent = state::cost_of(state, *comparer.search());
  spdlog::info("{} {} columns", spent.builds + spent.runs > 0 ? "continuing with" : "comparing",
               columns);
  if (limits.runs && *limits.runs < columns) {
    spdlog::warn(
        "warning: only runs of one round are compared, and a round takes {}; raise --max-runs",
        columns);
  }
}

std::vector<std::string> round_lines(const Comparer& comparer) {
  return mapped(comparer.tables(), [](const WorkloadTable& judged) {
    return fmt::format(
        "{}: {} done, {}", judged.runs.workload, support::count_of(judged.runs.rounds, "round"),
        judged.open.empty() ? "finished"
                            : support::count_of(judged.open.size(), "column") + " to run on");
  });
}

}  // namespace

Compared run_comparison(state::Session& session, const CompareOptions& options,
                        const control::Drive& drive, const control::Limits& limits,
                        std::vector<std::string>& progress) {
  const state::State& state = session.state;
  Comparer comparer(session,
                    lay_out_columns(session, options.names, options.variants, options.workloads),
                    options.most_rounds,
                    options.fresh ? Comparer::Start::Afresh : Comparer::Start::WhereItStopped,
                    [&](const Comparer& reviewed) { progress = round_lines(reviewed); });
  announce(state, comparer, limits);
  comparer.mark_pause();
  drive(comparer, limits);
  comparer.review();
  comparer.mark_pause();

  model::Comparison comparison = build_comparison(session, comparer);
  comparison.bisect_commands =
      bisect_commands(session, comparer, state.options_for(session.project.settings().file));
  db::Transaction transaction = state.store().transaction();
  state::save_report(state, *comparer.search(), comparison);
  state.store().stop_search(*comparer.search(), comparison.finished);
  transaction.commit();
  return {std::move(comparison), shows_regression(comparer), *comparer.search()};
}

std::array<state::Target, 2> against_baseline(const state::Session& session,
                                              const state::Target& ready_made) {
  for (const db::SearchRow& search : session.state.store().searches()) {
    const auto targets =
        nlohmann::json::parse(search.details).value("targets", std::vector<state::Target>());
    for (std::size_t column = 1; column < targets.size(); ++column) {
      if (targets[column].ready_made == ready_made.ready_made &&
          (ready_made.variant.empty() || targets[column].variant == ready_made.variant)) {
        return {targets.front(), targets[column]};
      }
    }
  }
  throw model::InputError(fmt::format(
      "no comparison has set {} against a baseline. Name both, as in `culprit explain ./old ./new`",
      describe(ready_made)));
}

std::string title_of(const state::StoredSearch& comparison) {
  const std::vector<std::string> labels = nlohmann::json::parse(comparison.details).at("columns");
  return fmt::to_string(fmt::join(labels, ", "));
}

}  // namespace culprit::compare

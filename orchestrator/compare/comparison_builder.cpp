#include "compare/comparison_builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "bisect/counters.h"
#include "support/text.h"

namespace culprit::compare {
namespace {

/// The searched metrics that the column's good runs lack, and that column `first` has.
std::vector<std::string> lost_metrics(const WorkloadRounds& runs, std::size_t first,
                                      std::size_t column) {
  const auto has = [&](std::size_t which, std::size_t metric) {
    return std::ranges::any_of(runs.columns[which].values[metric],
                               [](const auto& value) { return value.has_value(); });
  };
  std::vector<std::string> lost;
  for (std::size_t metric = 0; metric < runs.metrics.size(); ++metric) {
    if (runs.metrics[metric].bisect && runs.columns[column].has_passed() && has(first, metric) &&
        !has(column, metric)) {
      lost.push_back(runs.metrics[metric].name);
    }
  }
  return lost;
}

/// Collects the sentences under the table.
class ComparisonNotes {
 public:
  ComparisonNotes(state::Session& session, const Comparer& comparer) : layout_(comparer.layout()) {
    note_twins(session);
    for (const WorkloadTable& judged : comparer.tables()) {
      prefix_ = layout_.workloads.size() > 1 ? judged.runs.workload + ": " : "";
      note_failures(judged);
      note_undecided(judged);
      note_minor(judged.table);
      for (const Contrast& contrast : judged.within_variants) {
        if (contrast.columns.front() != judged.table.columns.front()) {
          note_differences(contrast);
        }
      }
    }
  }

  std::vector<std::string> take() { return std::move(notes_); }

 private:
  const std::string& label(std::size_t column) const { return layout_.columns[column].label; }

  void note_twins(state::Session& session) {
    std::map<std::string, std::size_t> firsts;
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
      const auto [first, is_new] = firsts.try_emplace(
          identity_of(session, layout_.columns[column], layout_.workloads.front()), column);
      if (!is_new) {
        notes_.push_back(fmt::format("{} is the same as {}, so they differ only by noise.",
                                     label(column), label(first->second)));
      }
    }
  }

  void note_failures(const WorkloadTable& judged) {
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
      const ColumnRuns& runs = judged.runs.columns[column];
      if (const auto lost = lost_metrics(judged.runs, 0, column); !lost.empty()) {
        notes_.push_back(
            fmt::format("{} gave no figure for {}.", label(column), fmt::join(lost, ", ")));
      }
      if (runs.count.failed > 0) {
        notes_.push_back(
            fmt::format("{}{} failed in {} of {}{}", prefix_, label(column), runs.count.failed,
                        support::count_of(runs.count.runs, "run"),
                        runs.given_up ? ", and was given up."
                                      : fmt::format(". The last time: {:.300}",
                                                    support::one_line(runs.last_failure->reason))));
      }
    }
    const std::vector<std::size_t>& working = judged.table.columns;
    if (working.size() > 1 && working.front() != 0) {
      notes_.push_back(fmt::format("{}{} has no figures, so changes are from {}.", prefix_,
                                   label(0), label(working.front())));
    }
  }

  void note_undecided(const WorkloadTable& judged) {
    for (std::size_t place = 1; place < judged.table.columns.size(); ++place) {
      if (judged.open.empty() && has_verdict(judged.table, place, model::Verdict::Undecided)) {
        notes_.push_back(fmt::format(
            "{}{} did not decide everything. A higher --max-rounds goes on; a longer workload or a "
            "quieter host needs fewer.",
            prefix_, support::count_of(judged.runs.rounds, "round")));
        return;
      }
    }
  }

  void note_minor(const Contrast& table) {
    std::vector<std::string> metrics;
    for (const model::Row& row : table.rows) {
      if (std::ranges::any_of(
              row.cells, [&](const model::Cell& cell) { return is_minor(row.metric, cell); })) {
        metrics.push_back(row.metric.name);
      }
    }
    if (!metrics.empty()) {
      notes_.push_back(
          fmt::format("A change in {} is real but below the threshold, so it counts as no "
                      "regression and a search would pass over it.",
                      fmt::join(metrics, ", ")));
    }
  }

  /// What the table cannot show, as all of its changes are from its first column.
  void note_differences(const Contrast& contrast) {
    for (std::size_t place = 1; place < contrast.columns.size(); ++place) {
      std::vector<std::string> changes;
      for (const model::Row& row : contrast.rows) {
        const model::Cell& cell = row.cells[place];
        const bool worse = cell.verdict == model::Verdict::Worse;
        if (cell.difference && (worse || cell.verdict == model::Verdict::Better)) {
          const auto change = cell.difference->change;
          changes.push_back(fmt::format("{} {} ({})", row.metric.name,
                                        change ? support::format_change(*change) : "from zero",
                                        worse ? "worse" : "better"));
        }
      }
      if (!changes.empty()) {
        notes_.push_back(fmt::format("{} against {}: {}.", label(contrast.columns[place]),
                                     label(contrast.columns.front()), fmt::join(changes, ", ")));
      }
    }
  }

  const Layout& layout_;
  std::string prefix_;
  std::vector<std::string> notes_;
};

model::Setup setup_of_layout(state::Session& session, const Layout& layout) {
  model::Setup setup = session.project.setup(layout.columns.front().target.variant);
  std::vector<std::string> machines;
  bool alike = true;
  for (std::size_t column = 0; column < layout.columns.size(); column += layout.subjects) {
    const std::string& variant = layout.columns[column].target.variant;
    const model::Setup own = session.project.setup(variant);
    machines.push_back(fmt::format("{} [{}]", own.machine, variant));
    alike = alike && own.machine == setup.machine;
    setup.instruction_clock = setup.instruction_clock || own.instruction_clock;
  }
  if (layout.columns.size() > layout.subjects) {
    setup.variant.clear();
  }
  if (!alike) {
    setup.machine = fmt::to_string(fmt::join(machines, "; "));
  }
  if (layout.workloads.size() < session.project.settings().workloads.size()) {
    setup.workload = fmt::to_string(fmt::join(layout.workloads, ", "));
  }
  return setup;
}

void add_table(model::Comparison& comparison, const WorkloadTable& judged) {
  const WorkloadRounds& runs = judged.runs;
  for (std::size_t metric = 0; metric < runs.metrics.size(); ++metric) {
    model::Row& row = comparison.rows.emplace_back();
    row.metric = runs.metrics[metric];
    row.cells.resize(runs.columns.size());
    for (std::size_t place = 0; place < judged.table.columns.size(); ++place) {
      row.cells[judged.table.columns[place]] = judged.table.rows[metric].cells[place];
    }
  }
  for (std::size_t column = 0; column < runs.columns.size(); ++column) {
    if (!comparison.columns[column].failure) {
      comparison.columns[column].failure = runs.columns[column].given_up;
    }
  }
  for (std::size_t place = 0; place < judged.table.columns.size(); ++place) {
    if (const std::size_t column = judged.table.columns[place]; judged.table.fails_more[place]) {
      comparison.columns[column].failure = runs.columns[column].last_failure;
    }
  }
  std::ranges::copy(runs.measurements, std::back_inserter(comparison.measurements));
}

bool gets_worse(const Contrast& contrast) {
  for (std::size_t place = 1; place < contrast.columns.size(); ++place) {
    if (contrast.fails_more[place] || has_verdict(contrast, place, model::Verdict::Worse)) {
      return true;
    }
  }
  return false;
}

/// In some `group` of neighbouring columns, one fails, or loses a metric, after an earlier one has
/// worked.
bool breaks(const WorkloadRounds& rounds, std::size_t group) {
  const std::vector<ColumnRuns>& columns = rounds.columns;
  bool worked = false;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const ColumnRuns& runs = columns[column];
    worked = (worked && column % group != 0) || (!runs.given_up && runs.has_passed());
    if ((worked && runs.given_up && !runs.given_up->skipped) ||
        !lost_metrics(rounds, column - column % group, column).empty()) {
      return true;
    }
  }
  return false;
}

}  // namespace

model::Comparison build_comparison(state::Session& session, const Comparer& comparer) {
  const Layout& layout = comparer.layout();
  model::Comparison comparison{.finished = comparer.finished(),
                               .setup = setup_of_layout(session, layout),
                               .confidence = session.project.settings().search.confidence,
                               .notes = ComparisonNotes(session, comparer).take(),
                               .cost = state::cost_of(session.state, *comparer.search())};
  for (const Column& entry : layout.columns) {
    model::Column& column = comparison.columns.emplace_back();
    column.label = entry.label;
    if (entry.target.commit) {
      column.commit = session.project.repository().commit(*entry.target.commit);
    }
  }
  for (const WorkloadTable& judged : comparer.tables()) {
    add_table(comparison, judged);
  }
  bisect::add_counters(comparison, session.state.store());
  return comparison;
}

bool shows_regression(const Comparer& comparer) {
  const Layout& layout = comparer.layout();
  return std::ranges::any_of(comparer.tables(), [&](const WorkloadTable& judged) {
    if (layout.subjects == 1) {
      return gets_worse(judged.table) || breaks(judged.runs, layout.columns.size());
    }
    return std::ranges::any_of(judged.within_variants, gets_worse) ||
           breaks(judged.runs, layout.subjects);
  });
}

}  // namespace culprit::compare

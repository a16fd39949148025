#include "compare/comparison_builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "support/text.h"

namespace culprit::run {
namespace {

/// Collects the sentences under the table.
class ComparisonNotes {
 public:
  ComparisonNotes(Lab& lab, const Comparer& comparer) : lineup_(comparer.lineup()) {
    note_twins(lab);
    for (const Standing& standing : comparer.standings()) {
      prefix_ = lineup_.workloads.size() > 1 ? standing.runs.workload + ": " : "";
      note_failures(standing);
      note_undecided(standing);
      note_minor(standing.table);
      for (const Contrast& contrast : standing.within_variants) {
        if (contrast.columns.front() != standing.table.columns.front()) {
          note_differences(contrast);
        }
      }
    }
  }

  std::vector<std::string> take() { return std::move(notes_); }

 private:
  const std::string& label(std::size_t column) const { return lineup_.entrants[column].label; }

  void note_twins(Lab& lab) {
    std::map<std::string, std::size_t> firsts;
    for (std::size_t column = 0; column < lineup_.entrants.size(); ++column) {
      const auto [first, is_new] = firsts.try_emplace(
          identity_of(lab, lineup_.entrants[column], lineup_.workloads.front()), column);
      if (!is_new) {
        notes_.push_back(fmt::format("{} is the same as {}, so they differ only by noise.",
                                     label(column), label(first->second)));
      }
    }
  }

  void note_failures(const Standing& standing) {
    for (std::size_t column = 0; column < lineup_.entrants.size(); ++column) {
      const ColumnRuns& runs = standing.runs.columns[column];
      if (runs.failed > 0) {
        notes_.push_back(fmt::format("{}{} failed in {} of {}{}.", prefix_, label(column),
                                     runs.failed, support::count_of(runs.failed + runs.good, "run"),
                                     runs.given_up ? ", and was given up" : ""));
      }
    }
    const std::vector<std::size_t>& working = standing.table.columns;
    if (working.size() > 1 && working.front() != 0) {
      notes_.push_back(fmt::format("{}{} has no figures, so changes are from {}.", prefix_,
                                   label(0), label(working.front())));
    }
  }

  void note_undecided(const Standing& standing) {
    for (std::size_t place = 1; place < standing.table.columns.size(); ++place) {
      if (standing.open.empty() && has_verdict(standing.table, place, model::Verdict::Undecided)) {
        notes_.push_back(fmt::format(
            "{}{} did not decide everything. A higher --max-rounds goes on; a longer workload or a "
            "quieter host needs fewer.",
            prefix_, support::count_of(standing.runs.rounds, "round")));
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

  const Lineup& lineup_;
  std::string prefix_;
  std::vector<std::string> notes_;
};

model::Setup setup_of_lineup(Lab& lab, const Lineup& lineup) {
  model::Setup setup = lab.setup(lineup.entrants.front().target.variant);
  std::vector<std::string> machines;
  bool alike = true;
  for (std::size_t column = 0; column < lineup.entrants.size(); column += lineup.subjects) {
    const std::string& variant = lineup.entrants[column].target.variant;
    const model::Setup own = lab.setup(variant);
    machines.push_back(fmt::format("{} [{}]", own.machine, variant));
    alike = alike && own.machine == setup.machine;
    setup.instruction_clock = setup.instruction_clock || own.instruction_clock;
  }
  if (!alike) {
    setup.machine = fmt::to_string(fmt::join(machines, "; "));
  }
  if (lineup.workloads.size() < lab.settings().workloads.size()) {
    setup.workload = fmt::to_string(fmt::join(lineup.workloads, ", "));
  }
  return setup;
}

void add_standing(model::Comparison& comparison, const Standing& standing) {
  const WorkloadRounds& runs = standing.runs;
  for (std::size_t metric = 0; metric < runs.metrics.size(); ++metric) {
    model::Row& row = comparison.rows.emplace_back();
    row.metric = runs.metrics[metric];
    row.cells.resize(runs.columns.size());
    for (std::size_t place = 0; place < standing.table.columns.size(); ++place) {
      row.cells[standing.table.columns[place]] = standing.table.rows[metric].cells[place];
    }
  }
  for (std::size_t column = 0; column < runs.columns.size(); ++column) {
    if (!comparison.columns[column].failure) {
      comparison.columns[column].failure = runs.columns[column].given_up;
    }
  }
  std::ranges::copy(runs.measurements, std::back_inserter(comparison.measurements));
}

bool gets_worse(const Contrast& contrast) {
  for (std::size_t place = 1; place < contrast.columns.size(); ++place) {
    if (has_verdict(contrast, place, model::Verdict::Worse)) {
      return true;
    }
  }
  return false;
}

/// In some `group` of neighbouring columns, one fails after an earlier one has worked.
bool breaks(const std::vector<ColumnRuns>& columns, std::size_t group) {
  bool worked = false;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const ColumnRuns& runs = columns[column];
    worked = (worked && column % group != 0) || (!runs.given_up && runs.good > 0);
    if (worked && runs.given_up && !runs.given_up->skipped) {
      return true;
    }
  }
  return false;
}

}  // namespace

model::Comparison build_comparison(Lab& lab, const Comparer& comparer) {
  const Lineup& lineup = comparer.lineup();
  model::Comparison comparison{.finished = comparer.finished(),
                               .setup = setup_of_lineup(lab, lineup),
                               .confidence = lab.settings().search.confidence,
                               .notes = ComparisonNotes(lab, comparer).take(),
                               .cost = lab.cost_of(lab.search())};
  for (const Entrant& entrant : lineup.entrants) {
    model::Column& column = comparison.columns.emplace_back();
    column.label = entrant.label;
    if (entrant.target.commit) {
      column.commit = lab.repository().commit(*entrant.target.commit);
    }
  }
  for (const Standing& standing : comparer.standings()) {
    add_standing(comparison, standing);
  }
  return comparison;
}

bool shows_regression(const Comparer& comparer) {
  const Lineup& lineup = comparer.lineup();
  return std::ranges::any_of(comparer.standings(), [&](const Standing& standing) {
    if (lineup.subjects == 1) {
      return gets_worse(standing.table) || breaks(standing.runs.columns, lineup.entrants.size());
    }
    return std::ranges::any_of(standing.within_variants, gets_worse) ||
           breaks(standing.runs.columns, lineup.subjects);
  });
}

}  // namespace culprit::run

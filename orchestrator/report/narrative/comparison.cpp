#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>

#include "model/mapped.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

Tone tone_of_verdict(model::Verdict verdict) {
  switch (verdict) {
    case model::Verdict::Better:
      return Tone::Better;
    case model::Verdict::Worse:
      return Tone::Worse;
    case model::Verdict::Undecided:
      return Tone::Open;
    default:
      return Tone::Neutral;
  }
}

/// On a scale of logarithms, so that a halving is as long as a doubling, and cut at eightfold.
std::optional<Bar> bar_for(const model::Difference& difference) {
  if (!difference.change) {
    return std::nullopt;
  }
  const auto scaled = [](double fraction) {
    return std::log(std::clamp(1 + fraction, 0.125, 8.0));
  };
  const model::Interval interval =
      difference.interval.value_or(model::Interval{*difference.change, *difference.change});
  return Bar{scaled(interval.low), scaled(interval.high), scaled(*difference.change)};
}

TableRow row_for(const model::Metric& metric, const model::Column& column,
                 const model::Cell& cell) {
  if (cell.runs == 0) {
    return {.cells = {with_brief_hashes(column.label), "0", "", "", "", "",
                      column.failure ? "failed" : "no runs"}};
  }
  const double reach = std::max(cell.interval.high - cell.centre, cell.centre - cell.interval.low);
  // Two digits are enough for a margin.
  const std::string margin = number(std::strtod(fmt::format("{:.1e}", reach).c_str(), nullptr));
  TableRow row{
      .cells = {with_brief_hashes(column.label), std::to_string(cell.runs), number(cell.centre),
                cell.runs < 2 ? "" : margin, "", "", std::string(in_words(cell.verdict))},
      .tone = tone_of_verdict(cell.verdict)};
  if (cell.difference && cell.verdict != model::Verdict::Baseline) {
    row.cells[4] = size_of(*cell.difference, metric.unit);
    row.cells[5] = interval_of(*cell.difference);
    row.bar = bar_for(*cell.difference);
  }
  return row;
}

Section columns_section(const model::Comparison& comparison) {
  Section section{.title = "What was compared"};
  Bullets commits;
  for (const model::Column& column : comparison.columns) {
    if (column.commit) {
      commits.items.push_back(fmt::format("{}: {}, {}", with_brief_hashes(column.label),
                                          cite(*column.commit),
                                          support::format_date(column.commit->committed_at)));
    }
  }
  if (!commits.items.empty()) {
    section.blocks.emplace_back(std::move(commits));
  }
  for (const model::Column& column : comparison.columns) {
    if (column.failure) {
      section.blocks.emplace_back(
          Paragraph{fmt::format("{} {}.", column.label, failed_how(column.failure->kind))});
      if (!column.failure->reason.empty()) {
        section.blocks.emplace_back(Quote{std::string(fitting(column.failure->reason, 600))});
      }
    }
  }
  return section;
}

constexpr std::array verdicts_worst_first{model::Verdict::Worse, model::Verdict::Better,
                                          model::Verdict::Undecided, model::Verdict::WithinNoise};

std::vector<std::string> metrics_judged(const model::Comparison& comparison, std::size_t column,
                                        model::Verdict verdict) {
  std::vector<std::string> names;
  for (const model::Row& row : comparison.rows) {
    if (column < row.cells.size() && row.cells[column].runs > 0 &&
        row.cells[column].verdict == verdict) {
      names.push_back(row.metric.name);
    }
  }
  return names;
}

/// "worse in sys and real; better in size"
std::string outcome_of_pair(const model::Comparison& comparison) {
  std::vector<std::string> clauses;
  for (const model::Column& column : comparison.columns) {
    if (column.failure) {
      clauses.push_back(fmt::format("{} {}",
                                    &column == &comparison.columns.front() ? "the baseline" : "it",
                                    failed_how(column.failure->kind)));
    }
  }
  if (comparison.is_check) {
    clauses.push_back(tally_of_check(comparison));
  }
  for (const model::Verdict verdict : verdicts_worst_first) {
    const std::vector<std::string> names = metrics_judged(comparison, 1, verdict);
    if (comparison.is_check || names.empty()) {
      continue;
    }
    if (verdict != model::Verdict::WithinNoise) {
      clauses.push_back(fmt::format(
          "{} in {}", in_words(verdict),
          names.size() > 3 ? support::count_of(names.size(), "metric") : listed(names)));
    } else if (clauses.empty()) {
      clauses.emplace_back(in_words(verdict));
    }
  }
  std::erase(clauses, "");
  return fmt::format("{}", fmt::join(clauses, "; "));
}

/// "2 worse, 1 within noise": each column counts once, by its worst metric.
std::string count_of_outcomes(const model::Comparison& comparison) {
  std::map<std::size_t, std::size_t> by_rank;
  for (std::size_t column = 0; column < comparison.columns.size(); ++column) {
    const auto* const worst =
        std::ranges::find_if(verdicts_worst_first, [&](model::Verdict verdict) {
          return !metrics_judged(comparison, column, verdict).empty();
        });
    if (comparison.columns[column].failure) {
      ++by_rank[verdicts_worst_first.size()];
    } else if (worst != verdicts_worst_first.end()) {
      ++by_rank[static_cast<std::size_t>(worst - verdicts_worst_first.begin())];
    }
  }
  std::vector<std::string> counts;
  counts.reserve(by_rank.size());
  for (const auto& [rank, count] : by_rank) {
    counts.push_back(fmt::format(
        "{} {}", count,
        rank < verdicts_worst_first.size() ? in_words(verdicts_worst_first.at(rank)) : "failing"));
  }
  return fmt::format("{}", fmt::join(counts, ", "));
}

}  // namespace

std::string_view in_words(model::Verdict verdict) {
  return verdict == model::Verdict::WithinNoise ? "within noise" : name_of(verdict);
}

std::string headline(const model::Comparison& comparison) {
  if (comparison.columns.empty()) {
    return "Nothing to compare";
  }
  const auto names = mapped(comparison.columns, [](const model::Column& column) {
    return shortened(with_brief_hashes(column.label), 60);
  });
  const std::vector others(names.begin() + 1, names.end());
  const std::string outcome =
      others.size() == 1 ? outcome_of_pair(comparison) : count_of_outcomes(comparison);
  return fmt::format(
      "{}{}{}{}{}", others.size() > 3 ? support::count_of(others.size(), "other") : listed(others),
      others.empty() ? "" : " against ", names.front(), outcome.empty() ? "" : ": ", outcome);
}

Table comparison_table(const model::Comparison& comparison) {
  Table table{.head = {"", "Runs", "Typical", "+/-", "Change", "Interval", "Verdict"},
              .alignment = "lrrrrrl",
              .origin = 0};
  for (const model::Row& row : comparison.rows) {
    const model::Metric& metric = row.metric;
    table.rows.push_back({.cells = {fmt::format("{} ({}{} is better)", metric.name,
                                                metric.unit.empty() ? "" : metric.unit + ", ",
                                                metric.higher_is_better ? "higher" : "lower")}});
    for (std::size_t i = 0; i < std::min(row.cells.size(), comparison.columns.size()); ++i) {
      table.rows.push_back(row_for(metric, comparison.columns[i], row.cells[i]));
    }
  }
  fit_bars(table);
  return table;
}

std::vector<Section> sections_of(const model::Comparison& comparison) {
  Section figures;
  if (!comparison.finished) {
    figures.blocks.emplace_back(Paragraph{
        fmt::format("This comparison is not finished; the same \"culprit {}\" goes on with it.",
                    comparison.is_check ? "check" : "compare")});
  }
  if (comparison.is_check) {
    std::ranges::move(describe_check(comparison), std::back_inserter(figures.blocks));
  } else if (!comparison.rows.empty()) {
    figures.blocks.emplace_back(comparison_table(comparison));
  }
  std::vector<Section> sections{std::move(figures), columns_section(comparison)};
  for (const model::Column& column : comparison.columns) {
    constexpr std::size_t counters_shown = 8;
    sections.push_back(
        {fmt::format("From {} to {}",
                     shortened(with_brief_hashes(comparison.columns.front().label), 30),
                     shortened(with_brief_hashes(column.label), 30)),
         describe_counters(column.counters, counters_shown)});
  }
  std::ranges::transform(comparison.narrowings, std::back_inserter(sections), narrowing_section);
  if (!comparison.notes.empty()) {
    sections.push_back({"Notes", {Bullets{comparison.notes}}});
  }
  Bullets method{describe_setup(comparison.setup)};
  method.items.push_back(fmt::format(
      comparison.is_check
          ? fmt::runtime("Intervals are at {} confidence, for all changes in the table at once. A "
                         "tie is a change that is within noise.")
          : fmt::runtime(
                "Intervals and margins are at {} confidence. A change's interval need not match "
                "the two margins beside it: it pairs the runs of each round, allows for luck "
                "between builds, and holds for all changes in the table at once."),
      share(comparison.confidence)));
  method.items.push_back(describe_cost(comparison.cost));
  sections.push_back({"Method", {std::move(method)}});
  if (!comparison.bisect_commands.empty()) {
    sections.push_back({"To find the commits", {Verbatim{.lines = comparison.bisect_commands}}});
  }
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return sections;
}

}  // namespace culprit::report

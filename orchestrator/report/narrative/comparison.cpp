#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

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
    return {.cells = {column.label, "0", "", "", "", "", column.failure ? "failed" : "no runs"}};
  }
  const double reach = std::max(cell.interval.high - cell.centre, cell.centre - cell.interval.low);
  // Two digits are enough for a margin.
  const std::string margin = number(std::strtod(fmt::format("{:.1e}", reach).c_str(), nullptr));
  TableRow row{.cells = {column.label, std::to_string(cell.runs), number(cell.centre),
                         cell.runs < 2 ? "" : margin, "", "", std::string(name_of(cell.verdict))},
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
      commits.items.push_back(fmt::format("{}: {} (\"{}\"), {}", column.label,
                                          column.commit->id.brief(),
                                          shortened(column.commit->subject, 200),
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

}  // namespace

std::string_view name_of(model::Verdict verdict) {
  switch (verdict) {
    case model::Verdict::Baseline:
      return "baseline";
    case model::Verdict::Better:
      return "better";
    case model::Verdict::Worse:
      return "worse";
    case model::Verdict::WithinNoise:
      return "within noise";
    case model::Verdict::Undecided:
      break;
  }
  return "undecided";
}

std::string headline(const model::Comparison& comparison) {
  if (comparison.columns.empty()) {
    return "Nothing to compare";
  }
  std::vector<std::string> others;
  for (std::size_t i = 1; i < comparison.columns.size(); ++i) {
    others.push_back(shortened(comparison.columns[i].label, 60));
  }
  std::vector<std::string> counts;
  using enum model::Verdict;
  for (const model::Verdict verdict : {Worse, Better, WithinNoise, Undecided}) {
    std::size_t count = 0;
    for (const model::Row& row : comparison.rows) {
      count += static_cast<std::size_t>(std::ranges::count_if(
          row.cells, [&](const auto& cell) { return cell.runs > 0 && cell.verdict == verdict; }));
    }
    if (count > 0) {
      counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
    }
  }
  if (const auto failing = std::ranges::count_if(
          comparison.columns,
          [](const model::Column& column) { return column.failure.has_value(); });
      failing > 0) {
    counts.push_back(fmt::format("{} failing", failing));
  }
  const std::string against =
      others.size() > 3 ? support::count_of(others.size(), "other") : listed(others);
  return fmt::format("{}{}{}{}{}", against, others.empty() ? "" : " against ",
                     shortened(comparison.columns.front().label, 60), counts.empty() ? "" : ": ",
                     fmt::join(counts, ", "));
}

Table comparison_table(const model::Comparison& comparison) {
  Table table{.head = {"", "Runs", "Centre", "+/-", "Change", "Interval", "Verdict"},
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
    figures.blocks.emplace_back(
        Paragraph{"This comparison is not finished; the same command goes on with it."});
  }
  if (!comparison.rows.empty()) {
    figures.blocks.emplace_back(comparison_table(comparison));
  }
  std::vector<Section> sections{std::move(figures), columns_section(comparison)};
  for (const model::Column& column : comparison.columns) {
    constexpr std::size_t counters_shown = 8;
    sections.push_back(
        {fmt::format("From {} to {}", shortened(comparison.columns.front().label, 30),
                     shortened(column.label, 30)),
         describe_counters(column.counters, counters_shown)});
  }
  std::ranges::transform(comparison.narrowings, std::back_inserter(sections), narrowing_section);
  if (!comparison.notes.empty()) {
    sections.push_back({"Notes", {Bullets{comparison.notes}}});
  }
  Bullets method{describe_setup(comparison.setup)};
  method.items.push_back(
      fmt::format("Intervals and margins are at {} confidence. A change's interval need not match "
                  "the two margins beside it: it pairs the runs of each round, allows for luck "
                  "between builds, and holds for all changes in the table at once.",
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

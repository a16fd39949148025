// The words for what `culprit check` found.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/narrative/narrative.h"

namespace culprit::report {
namespace {

struct CheckOutcome {
  model::Verdict verdict;
  std::string_view one;
  std::string_view several;
  Tone tone;
};

const std::vector<CheckOutcome> check_outcomes{
    {model::Verdict::Worse, "loss", "losses", Tone::Worse},
    {model::Verdict::Better, "win", "wins", Tone::Better},
    {model::Verdict::WithinNoise, "tie", "ties", Tone::Neutral},
    {model::Verdict::Undecided, "undecided", "undecided", Tone::Open}};

TableRow check_row(const model::Row& row) {
  const auto figure = [&](const model::Cell& cell) {
    return cell.runs == 0 ? "none" : quantity(cell.centre, row.metric.unit);
  };
  const model::Cell& after = row.cells.back();
  const auto outcome = std::ranges::find(check_outcomes, after.verdict, &CheckOutcome::verdict);
  TableRow line{.cells = {row.metric.name, figure(row.cells.front()), figure(after), "", "", ""}};
  if (after.difference && outcome != check_outcomes.end()) {
    line.cells[3] = size_of(*after.difference, row.metric.unit);
    line.cells[4] = interval_of(*after.difference);
    line.cells[5] = row.metric.bisect ? outcome->one : "not judged";
    line.tone = row.metric.bisect ? outcome->tone : Tone::Neutral;
  }
  return line;
}

}  // namespace

std::string tally_of_check(const model::Comparison& check) {
  std::vector<std::string> counts;
  for (const CheckOutcome& outcome : check_outcomes) {
    const auto count = std::ranges::count_if(check.rows, [&](const model::Row& row) {
      return row.metric.bisect && row.cells.back().runs > 0 &&
             row.cells.back().verdict == outcome.verdict;
    });
    if (count > 0) {
      counts.push_back(fmt::format("{} {}", count, count == 1 ? outcome.one : outcome.several));
    }
  }
  return listed(counts);
}

Blocks describe_check(const model::Comparison& check) {
  Blocks blocks;
  Table table{.head = {"Metric", "Before", "After", "Change", "Interval", "Result"},
              .alignment = "lrrrrl"};
  std::ranges::transform(check.rows, std::back_inserter(table.rows), check_row);
  if (!table.rows.empty()) {
    blocks.emplace_back(std::move(table));
  }
  std::vector<const model::Cause*> firsts;
  std::map<model::CommitId, std::vector<std::string>> effects;
  for (const model::Cause& cause : check.causes) {
    if (effects[cause.commit.id].empty()) {
      firsts.push_back(&cause);
    }
    effects[cause.commit.id].push_back(cause.effect);
  }
  for (const model::Cause* cause : firsts) {
    blocks.emplace_back(
        Paragraph{fmt::format("{}{} makes {}.", cite(cause->commit),
                              cause->is_exact ? "" : ", or an untestable commit just before it,",
                              listed(effects.at(cause->commit.id)))});
  }
  return blocks;
}

}  // namespace culprit::report

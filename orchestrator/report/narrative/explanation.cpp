// The words for what `explain` and `verify --layout` found, and for a step's counters.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

/// "called from b, under c and d". The stack's root is no function, and what lies between the
/// nearest callers and the outermost is in the flame graph.
std::string describe_callers(std::vector<std::string> callers) {
  constexpr std::size_t most_named = 4;
  std::erase_if(callers, [](const std::string& name) { return name.starts_with('['); });
  if (callers.size() > most_named) {
    callers.erase(callers.begin() + most_named - 1, callers.end() - 1);
  }
  if (callers.empty()) {
    return "";
  }
  const std::string outer = listed({callers.begin() + 1, callers.end()});
  return fmt::format(", called from {}{},", callers.front(),
                     outer.empty() ? "" : " under " + outer);
}

std::string quotable(const model::FunctionTime& first) {
  const std::string file = first.file.empty() ? "" : " (" + first.file + ")";
  const double share_of_step = first.share.value();
  return fmt::format("{}{}{} accounts for {:.0f}% of the instructions that the step {}{}.",
                     first.name, file, describe_callers(first.callers), 100 * share_of_step,
                     first.after > first.before ? "adds" : "saves",
                     share_of_step > 1.005 ? "; others moved the other way" : "");
}

TableRow profile_row(const model::FunctionTime& function) {
  const double gain = function.after - function.before;
  const bool unsure = std::abs(gain) < function.margin;
  const Tone direction = gain > 0 ? Tone::Worse : Tone::Better;
  return {
      .cells = {function.name, function.file + (function.touched ? " *" : ""),
                fmt::format("{:.1f}%", 100 * function.before),
                fmt::format("{:.1f}%", 100 * function.after),
                unsure ? "(" + support::format_change(gain) + ")" : support::format_change(gain)},
      .tone = unsure ? Tone::Neutral : direction,
      .bar = Bar{0, gain}};
}

/// With these two rows, the gains of an exact profile add up.
void add_rest_and_total(const model::Step& step, Table& table) {
  const model::FunctionTime all = total_of(step.stacks);
  model::FunctionTime rest{.name = "the others", .before = all.before, .after = all.after};
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    rest.before -= step.profile[i].before;
    rest.after -= step.profile[i].after;
  }
  for (const model::FunctionTime& sum : {rest, all}) {
    table.rows.push_back(profile_row(sum));
    table.rows.back().tone = Tone::Neutral;
  }
}

void drop_files_if_unknown(Table& table) {
  if (std::ranges::all_of(table.rows, [](const TableRow& row) { return row.cells[1].empty(); })) {
    table.head.erase(table.head.begin() + 1);
    table.alignment.erase(1, 1);
    for (TableRow& row : table.rows) {
      row.cells.erase(row.cells.begin() + 1);
    }
  }
}

std::string verdict_on_layouts(const model::LayoutCheck& check) {
  const auto [shown, tested] = check.shown_and_tested();
  if (!check.finished) {
    return "The test of other layouts is not finished; \"culprit verify --layout\" goes on with "
           "it.";
  }
  if (tested == 0) {
    return "No other layout could be tested" +
           (check.problem.empty() ? "." : ": " + check.problem + ".");
  }
  const std::string count =
      fmt::format("{} of {}", shown, support::count_of(tested, "other layout"));
  switch (check.verdict()) {
    case model::LayoutCheck::Verdict::Survives:
      return "The step is not luck of layout: it shows in " + count + ".";
    case model::LayoutCheck::Verdict::Layout:
      return "The step depends on the layout of the code, and not on what the commit does: it "
             "shows in only " +
             count + ".";
    default:
      return "The step depends partly on the layout of the code: it shows in " + count + ".";
  }
}

}  // namespace

Blocks describe_profile(const model::Step& step, std::size_t most) {
  if (step.profile.empty()) {
    return {Paragraph{"No function stands out in the profiles. " + step.profile_method}};
  }
  Table table{
      .head = {"Function", "File", "Before", "After", "Change"}, .alignment = "llrrr", .origin = 0};
  bool any_touched = false;
  bool any_unsure = false;
  for (const model::FunctionTime& function : step.profile) {
    constexpr std::size_t rows_for_noise = 4;
    const bool unsure = std::abs(function.after - function.before) < function.margin;
    if (table.rows.size() == most || (unsure && table.rows.size() >= rows_for_noise)) {
      break;
    }
    any_touched = any_touched || function.touched;
    any_unsure = any_unsure || unsure;
    table.rows.push_back(profile_row(function));
  }
  Blocks blocks;
  const bool counted = step.profile.front().share.has_value();
  if (counted) {
    blocks.emplace_back(Paragraph{quotable(step.profile.front())});
    add_rest_and_total(step, table);
  } else if (const model::FunctionTime& first = step.profile.front(); !first.callers.empty()) {
    blocks.emplace_back(Paragraph{first.name + describe_callers(first.callers) + " changed most."});
  }
  drop_files_if_unknown(table);
  fit_bars(table);
  blocks.emplace_back(
      Paragraph{fmt::format("Where the {} went, in shares of the parent's whole run:",
                            counted ? "instructions" : "time")});
  blocks.emplace_back(std::move(table));
  std::string key = any_touched ? "* The commit changed this file. " : "";
  key += any_unsure ? "Changes in brackets are within noise, or did not repeat in each run. " : "";
  if (!key.empty() || !step.profile_method.empty()) {
    blocks.emplace_back(Paragraph{key + step.profile_method});
  }
  return blocks;
}

Blocks describe_counters(const std::vector<model::CounterChange>& counters, std::size_t most) {
  Table table{.head = {"Counter", "Before", "After", "Change"}, .alignment = "lrrr"};
  for (const model::CounterChange& counter : counters) {
    if (table.rows.size() < most) {
      table.rows.push_back(
          {.cells = {counter.name, number(counter.before), number(counter.after),
                     counter.before > 0 ? change(counter.after / counter.before - 1) : ""}});
    }
  }
  return counters.empty() ? Blocks()
                          : Blocks{Paragraph{"Counters that moved, in one run:"}, std::move(table)};
}

Blocks describe_layouts(const model::LayoutCheck& check) {
  Bullets trials;
  for (const model::LayoutCheck::Trial& trial : check.trials) {
    trials.items.push_back(trial.share.value ? fmt::format("{}: {}% of the step", trial.layout,
                                                           std::lround(100 * *trial.share.value))
                                             : fmt::format("{}: no figure, because {}",
                                                           trial.layout, trial.share.problem));
  }
  Blocks blocks{Paragraph{verdict_on_layouts(check)}};
  if (!trials.items.empty()) {
    blocks.emplace_back(std::move(trials));
  }
  return blocks;
}

}  // namespace culprit::report

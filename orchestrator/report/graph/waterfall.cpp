#include "report/graph/waterfall.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/graph/axis.h"
#include "report/narrative/culprits.h"

namespace culprit::report {
namespace {

struct Term {
  std::string label;
  const model::Span* span = nullptr;
  std::optional<Extent> extent;
  Tone tone = Tone::Neutral;
  std::size_t culprit = 0;
  std::size_t generation = 0;
};

std::vector<Term> terms_of(const model::Report& report, const std::string& metric) {
  const Axis axis(report);
  std::vector<Term> terms;
  for (const Culprit& culprit : culprits_of(report)) {
    for (const model::Step* step : culprit.steps) {
      if (step->earlier) {
        continue;
      }
      terms.push_back({fmt::format("Step {}, {}{}", culprit.number,
                                   step->is_one_commit() ? "" : "up to ", step->span.after.brief()),
                       &step->span, axis.extent(*step),
                       step->span.difference.regression ? Tone::Worse : Tone::Better,
                       culprit.number, step->generation});
    }
  }
  for (const model::Step& step : report.minor_steps) {
    terms.push_back({"Minor step, " + step.span.after.brief(), &step.span, axis.extent(step),
                     Tone::Neutral, 0, step.generation});
  }
  const auto add = [&](std::string_view what, const model::Span& span, Tone tone) {
    terms.push_back({fmt::format("{}, up to {}", what, span.after.brief()), &span,
                     axis.extent(span.before, span.after), tone});
  };
  for (const model::Undecided& open : report.undecided) {
    add("Undecided", open.span, Tone::Open);
    terms.back().extent = axis.extent(open);
  }
  for (const model::Span& span : report.gradual) {
    add("Creep", span, Tone::Neutral);
  }
  for (const model::SettingsSwitch& each : report.switches) {
    for (const model::Span& span : each.effects) {
      terms.push_back(
          {"Build settings, " + each.commit.brief(), &span, axis.extent(span.before, span.after)});
    }
  }
  std::erase_if(terms, [&](const Term& term) { return term.span->metric != metric; });
  // The steps of a branch all lie at its merge.
  std::ranges::stable_sort(terms, {}, [&](const Term& term) {
    return std::pair(term.extent ? term.extent->to : axis.last() + 1, term.generation);
  });
  return terms;
}

}  // namespace

std::optional<Table> waterfall(const model::Report& report, const model::MetricReport& metric) {
  if (!metric.total) {
    return std::nullopt;
  }
  const model::Difference& total = *metric.total;
  const std::string& unit = metric.metric.unit;
  Table table{
      .head = {metric.metric.name, "Change", "Amount"}, .alignment = "lrr", .origin = total.before};
  const Axis axis(report);
  double level = total.before;
  table.rows.push_back(
      {.cells = {"Old end", "", quantity(level, unit)}, .bar = Bar{level, level, level}});
  for (const Term& term : terms_of(report, metric.metric.name)) {
    const model::Difference difference = towards_new_end(*term.span);
    const bool is_on_axis = axis.extent(term.span->before, term.span->after).has_value();
    const double amount =
        is_on_axis ? difference.after - difference.before : level_after(level, difference) - level;
    table.rows.push_back({.cells = {term.label, difference.change ? change(*difference.change) : "",
                                    signed_quantity(amount, unit)},
                          .tone = term.tone,
                          .bar = Bar{level, level + amount},
                          .culprit = term.culprit});
    level += amount;
  }
  const double rounding = 1e-9 * std::max(std::abs(total.before), std::abs(total.after));
  const double rest = std::abs(total.after - level) <= rounding ? 0 : total.after - level;
  // Its share is of the levels at which it arose, so it multiplies with the rows above.
  // A rise at a low level and a fall at a high one can then leave a share and an amount that differ
  // in sign.
  const auto* label = rest * metric.remainder < 0 ? "Remainder (rises and falls)" : "Remainder";
  table.rows.push_back(
      {.cells = {label, level > 0 ? change(metric.remainder) : "", signed_quantity(rest, unit)},
       .bar = Bar{level, total.after}});
  table.rows.push_back(
      {.cells = {"New end", total.change ? change(*total.change) : "", quantity(total.after, unit)},
       .bar = Bar{total.after, total.after, total.after}});
  fit_bars(table);
  return table;
}

}  // namespace culprit::report

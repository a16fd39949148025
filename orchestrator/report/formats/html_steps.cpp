#include "report/formats/html_steps.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/formats/flame_graph.h"
#include "report/formats/markup.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

constexpr std::size_t lines_on_a_page = 200;
constexpr std::size_t most_pairs_drawn = 60;

std::vector<double> latest_runs(std::vector<double> runs) {
  std::erase_if(runs, [](double value) { return !std::isfinite(value); });
  runs.erase(runs.begin(),
             runs.end() - static_cast<std::ptrdiff_t>(std::min(runs.size(), most_pairs_drawn)));
  return runs;
}

std::string figure(const model::Step& step, const std::string& caption, const std::string& svg) {
  return fmt::format(R"(<figure class="pairs {0}"><figcaption>{1}</figcaption>)"
                     R"(<svg viewBox="0 0 230 148" role="img" aria-label="{1}">{2}</svg></figure>)",
                     step.span.difference.regression ? "worse" : "better", escaped(caption), svg);
}

/// The runs before and after the step, with a line through each pair.
std::string pair_figure(const model::Metric& metric, const model::Step& step) {
  const std::vector<double> before = latest_runs(step.runs_before);
  const std::vector<double> after = latest_runs(step.runs_after);
  if (before.empty() || after.empty()) {
    return "";
  }
  const double low = std::min(std::ranges::min(before), std::ranges::min(after));
  const double high = std::max(std::ranges::max(before), std::ranges::max(after));
  const auto y = [&](double value) {
    return high > low ? std::lerp(118.0, 12.0, (value - low) / (high - low)) : 65.0;
  };
  std::string svg;
  // From the end, since the runs that confirm a step are its last, and are made in pairs.
  for (std::size_t i = 1; i <= std::min(before.size(), after.size()); ++i) {
    svg += fmt::format(R"(<path d="M85 {:.1f}L200 {:.1f}"/>)", y(before[before.size() - i]),
                       y(after[after.size() - i]));
  }
  const auto side = [&](const std::vector<double>& runs, int x, std::string_view name) {
    for (const double value : runs) {
      svg += fmt::format(
          R"(<circle class="{}" cx="{}" cy="{:.1f}" r="3.5"><title>{}</title></circle>)", name, x,
          y(value), escaped(quantity(value, metric.unit)));
    }
    svg += fmt::format(R"(<text x="{}" y="142" text-anchor="middle">{}</text>)", x, name);
  };
  side(before, 85, "before");
  side(after, 200, "after");
  for (const double value : {low, high}) {
    svg += fmt::format(R"(<text x="64" y="{:.1f}" text-anchor="end">{}</text>)", y(value) + 4,
                       number(value));
  }
  return figure(
      step,
      fmt::format("{}: {} before, {} after", metric.name,
                  support::count_of(step.runs_before.size(), "run"), step.runs_after.size()),
      svg);
}

/// The metric by point of its sweep: a curve before the step, and one after it.
std::string sweep_figure(const model::Metric& metric, const model::Step& step) {
  double low = 0;
  double high = 0;
  for (const model::SweepPoint& point : step.sweep) {
    low = std::min({low, point.difference.before, point.difference.after});
    high = std::max({high, point.difference.before, point.difference.after});
  }
  const auto y = [&](double value) { return std::lerp(118.0, 12.0, (value - low) / (high - low)); };
  const auto x = [&](std::size_t place) {
    return std::lerp(62.0, 208.0,
                     static_cast<double>(place) / static_cast<double>(step.sweep.size() - 1));
  };
  std::string svg;
  for (const auto& [side, name] : {std::pair(&model::Difference::before, "before"),
                                   std::pair(&model::Difference::after, "after")}) {
    std::string line;
    for (std::size_t i = 0; i < step.sweep.size(); ++i) {
      const double value = step.sweep[i].difference.*side;
      line += fmt::format("{:.1f},{:.1f} ", x(i), y(value));
      svg += fmt::format(
          R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>)", name,
          x(i), y(value),
          escaped(
              fmt::format("{}, {}: {}", step.sweep[i].point, name, quantity(value, metric.unit))));
    }
    svg += fmt::format(R"(<polyline class="{}" points="{}"/>)", name, line);
  }
  constexpr std::size_t most_labels = 5;
  for (std::size_t i = 0; i < step.sweep.size(); i += (step.sweep.size() - 1) / most_labels + 1) {
    std::string values = step.sweep[i].point;
    RE2::GlobalReplace(&values, R"(\w+=)", "");
    svg += fmt::format(R"(<text x="{:.1f}" y="140" text-anchor="middle">{}</text>)", x(i),
                       escaped(shortened(values, 7)));
  }
  for (const double value : {low, high}) {
    svg += fmt::format(R"(<text x="50" y="{:.1f}" text-anchor="end">{}</text>)", y(value) + 4,
                       number(value));
  }
  std::string names = step.sweep.front().point;
  RE2::GlobalReplace(&names, "=[^,]*", "");
  return figure(step, fmt::format("{} by {}; dashed is before", swept_metric(step), names), svg);
}

std::string step_summary(const model::Report& report, const Culprit& culprit) {
  const model::Span& span = culprit.largest().span;
  const model::Metric metric = metric_named(report, span.metric);
  std::string byline = "<code>" + place_of(culprit.largest()) + "</code>";
  const model::Commit* commit = find_commit(report, span.after);
  if (commit) {
    byline += " · " + support::format_date(commit->committed_at);
  }
  if (commit && culprit.largest().kind != model::Step::Kind::Range) {
    byline += " · " + escaped(shortened(commit->author, 60));
  }
  std::string others;
  for (const model::Step* step : culprit.steps | std::views::drop(1) | std::views::take(2)) {
    others += fmt::format(
        "<small>{} {}</small>", escaped(step->span.metric),
        escaped(size_of(step->span.difference, metric_named(report, step->span.metric).unit)));
  }
  for (const std::string& mark :
       {span.id, span.closed, std::string(culprit.largest().accepted ? "accepted" : "")}) {
    byline += mark.empty() ? "" : " · " + escaped(shortened(mark, 60));
  }
  return fmt::format(
      R"(<summary><span class="number">{}</span><span class="size {}"><b>{}</b><small>{} {}</small>{}</span>)"
      R"(<span class="subject"><b>{}</b><small>{}</small></span></summary>)",
      culprit.number, span.difference.regression ? "worse" : "better",
      escaped(size_of(span.difference, metric.unit)), escaped(metric.name),
      span.difference.regression ? "worse" : "better", others, escaped(title_of(report, culprit)),
      byline);
}

}  // namespace

std::string html_steps(const model::Report& report, const HtmlWriter& writer) {
  std::string html;
  for (const Culprit& culprit : culprits_of(report)) {
    Blocks blocks = account_of(report, culprit, lines_on_a_page);
    blocks.emplace_back(Paragraph{"To measure it again:"});
    blocks.emplace_back(Verbatim{.lines = {reproduction_of(report, culprit)}});
    std::string figures;
    std::string flames;
    std::string metrics;
    for (const model::Step* step : culprit.sweeps()) {
      figures += sweep_figure(metric_named(report, step->span.metric), *step);
    }
    for (const model::Step* step : culprit.steps) {
      figures += pair_figure(metric_named(report, step->span.metric), *step);
      flames = flames.empty() ? flame_graph(step->stacks) : flames;
      metrics += fmt::format("{}{}", metrics.empty() ? "" : " ",
                             metric_index(report, step->span.metric).value_or(0));
    }
    html += fmt::format(R"(<details class="step {}" id="step-{}" data-metrics="{}">{})"
                        R"(<div class="account"><div>{}</div><aside>{}</aside></div>{}</details>)"
                        "\n",
                        name_of(culprit.tone()), culprit.number, metrics,
                        step_summary(report, culprit), writer.write(blocks), figures, flames);
  }
  return html.empty() ? "" : "<section><h2>Steps, largest first</h2>\n" + html + "</section>\n";
}

}  // namespace culprit::report

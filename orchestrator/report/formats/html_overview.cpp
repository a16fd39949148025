#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/formats/formats.h"
#include "report/formats/html_blocks.h"
#include "report/formats/html_page.h"
#include "report/formats/markup.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

/// The nights from left to right, with a dashed line where the series changes.
std::string trend_figure(const model::Trend& trend) {
  using Tip = model::Trend::Tip;
  const std::vector<Tip>& tips = trend.tips;
  const auto [least, most] = std::ranges::minmax(tips, {}, &Tip::chained);
  // A flat line must look flat: the scale spans at least two thresholds.
  const double middle = (least.chained + most.chained) / 2;
  const double half = std::max(most.chained - middle, std::abs(middle) * trend.metric.threshold);
  const auto y = [&](double value) { return half == 0 ? 55 : 55 - (45 * (value - middle) / half); };
  std::string line;
  std::string changes;
  for (std::size_t i = 0; i < tips.size(); ++i) {
    const double x = std::lerp(
        58.0, 312.0, static_cast<double>(i) / std::max(static_cast<double>(tips.size()) - 1, 1.0));
    line += fmt::format("{}{:.1f} {:.1f}h0", i > 0 && tips[i].is_joined ? 'L' : 'M', x,
                        y(tips[i].chained));
    if (i > 0 && tips[i].series != tips[i - 1].series) {
      changes += fmt::format("M{:.1f} 6V104", x);
    }
  }
  const std::string caption = escaped(
      trend.metric.name + (trend.metric.unit.empty() ? "" : " (" + trend.metric.unit + ")"));
  return fmt::format(
      R"(<figure><figcaption>{0}{7}</figcaption><svg viewBox="0 0 320 124" role="img" aria-label="{0}">)"
      R"(<path class="changes" d="{1}"/><path class="trend" d="{2}"/>)"
      R"(<text x="52" y="14" text-anchor="end">{3}</text><text x="52" y="104" text-anchor="end">{4}</text>)"
      R"(<text x="58" y="119">{5}</text><text x="314" y="119" text-anchor="end">{6}</text></svg></figure>)",
      caption, changes, line, number(middle + half), number(middle - half),
      support::format_date(tips.front().measured_at), support::format_date(tips.back().measured_at),
      changes.empty() ? "" : "; dashed where the setup changed");
}

}  // namespace

std::string as_html(const model::Overview& overview) {
  const model::Setup no_forge;
  const HtmlWriter writer(no_forge);
  std::string body = writer.write(Section{.blocks = {jobs_table(overview)}});
  for (const model::Job& job : overview.jobs) {
    const Section section = section_of(job);
    std::string figures;
    for (const model::Trend& trend : job.trends) {
      figures += trend_figure(trend);
    }
    body += fmt::format(
        "<section><h2>{}</h2><div class=\"card\">\n{}<div "
        "class=\"trends\">{}</div></div></section>\n",
        escaped(section.title), writer.write(section.blocks), figures);
  }
  return html_page(headline(overview), "overview", body);
}

}  // namespace culprit::report

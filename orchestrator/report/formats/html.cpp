#include <fmt/format.h>

#include "report/formats/formats.h"
#include "report/formats/html_blocks.h"
#include "report/formats/html_page.h"
#include "report/formats/html_steps.h"
#include "report/formats/markup.h"
#include "report/graph/chart_data.h"
#include "report/graph/staircase.h"
#include "report/graph/waterfall.h"
#include "report/narrative/narrative.h"

namespace culprit::report {
namespace {

/// Each metric's change from end to end, on the button that shows its graph.
std::string metric_switch(const model::Report& report) {
  std::string html = R"(<div class="metrics" role="group" aria-label="Metric">)";
  for (const model::MetricReport& each : report.metrics) {
    const std::string& unit = each.metric.unit;
    const Tone tone = each.total ? tone_of(*each.total) : Tone::Neutral;
    std::string figures = "<b>–</b><small>not measured at both ends</small>";
    if (each.total) {
      figures = fmt::format("<b>{} <em>{}</em></b><small>{} → {}</small><small>{}</small>",
                            escaped(size_of(*each.total, unit)),
                            tone == Tone::Neutral ? "within noise" : name_of(tone),
                            escaped(quantity(each.total->before, unit)),
                            escaped(quantity(each.total->after, unit)), interval_of(*each.total));
    }
    figures += each.metric.bisect ? "" : "<small>recorded, not searched</small>";
    html += fmt::format(
        R"(<button type="button" class="metric {}" aria-pressed="{}"><span>{}</span>{}</button>)",
        name_of(tone), &each == leading_metric(report), escaped(each.metric.name), figures);
  }
  return html + "</div>\n";
}

std::string chart_card(const model::Report& report) {
  if (report.metrics.empty()) {
    return "";
  }
  return metric_switch(report) + std::string(page_file("chart.html")) +
         R"(<script type="application/json" id="data">)" + chart_data(report) + "</script>\n";
}

std::string waterfall_cards(const model::Report& report, const HtmlWriter& writer) {
  std::string html;
  for (std::size_t i = 0; i < report.metrics.size(); ++i) {
    if (const auto table = waterfall(report, report.metrics[i])) {
      html += fmt::format(
          R"(<section class="waterfall" data-metric="{}"><h2>How it adds up</h2><div class="card">{}</div></section>)",
          i, writer(*table));
    }
  }
  return html;
}

}  // namespace

std::string as_html(const model::Report& report) {
  HtmlWriter writer(report.setup);
  for (const auto& [id, commit] : report.commits) {
    writer.know(id);
  }
  std::string body = writer(Paragraph{describe_ends(report)});
  if (const Blocks notice = caveats(report); !notice.empty()) {
    body += R"(<div class="notice">)" + writer.write(notice) + "</div>";
  }
  if (report.watch.nights > 0) {
    body += writer.write(Section{"This is a nightly search", describe_watch(report.watch)});
  }
  body += chart_card(report) + waterfall_cards(report, writer) + html_steps(report, writer);
  for (const Section& section : closing(report)) {
    body += writer.write(section);
  }
  return html_page(headline(report), report.finished ? "finished" : "unfinished", body);
}

std::string as_html(const model::Comparison& comparison) {
  HtmlWriter writer(comparison.setup);
  for (const model::Column& column : comparison.columns) {
    if (column.commit) {
      writer.know(column.commit->id);
    }
  }
  std::string body;
  for (const Section& section : sections_of(comparison)) {
    body += writer.write(section);
  }
  return html_page(headline(comparison), comparison.finished ? "finished" : "unfinished", body);
}

}  // namespace culprit::report

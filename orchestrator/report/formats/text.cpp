#include <fmt/format.h>

#include "report/formats/formats.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::report {
namespace {

constexpr std::size_t lines_in_a_mail = 10;

std::string text_section(const Section& section) {
  if (section.blocks.empty()) {
    return "";
  }
  return (section.title.empty() ? "" : text_heading(section.title)) + "\n" +
         lay_out(section.blocks);
}

}  // namespace

std::string as_text(const model::Report& report) {
  std::string text = wrapped(headline(report)) + "\n" + lay_out(opening(report));
  if (const model::MetricReport* leading = leading_metric(report)) {
    const std::string graph = draw_in_text(staircase_of(report, *leading));
    text += graph.empty() ? "" : "\n" + graph;
  }
  for (const Culprit& culprit : culprits_of(report)) {
    text += culprit.number == 1 ? text_heading("Steps, largest first") + "\n" : "\n\n";
    text += wrapped(verdict_on(report, culprit), fmt::format("{}. ", culprit.number)) + "\n" +
            lay_out(account_of(report, culprit, lines_in_a_mail), 3);
  }
  text += text_section(sums(report));
  for (const Section& section : closing(report)) {
    text += text_section(section);
  }
  return text;
}

std::string as_text(const model::Comparison& comparison) {
  std::string text = wrapped(headline(comparison));
  for (const Section& section : sections_of(comparison)) {
    text += text_section(section);
  }
  return text;
}

std::string as_text(const model::Overview& overview) {
  std::string text = wrapped(headline(overview)) + "\n" + lay_out({jobs_table(overview)});
  for (const model::Job& job : overview.jobs) {
    text += text_section(section_of(job));
  }
  return text;
}

}  // namespace culprit::report

// The words for how nightly searches stand.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

std::string name_of_job(const model::Job& job) {
  return job.variant.empty() ? job.config : fmt::format("{} ({})", job.config, job.variant);
}

void add_nightly_findings(Blocks& blocks, const std::string& heading,
                          const std::vector<model::NightlyFinding>& findings, std::size_t most) {
  std::vector<std::string> items;
  for (const model::NightlyFinding& finding : findings | std::views::reverse) {
    items.push_back(fmt::format("{}: {}; announced {}{}{}", finding.id, finding.text,
                                support::format_date(finding.announced_at),
                                finding.note.empty() ? "" : "; ", finding.note));
  }
  if (!items.empty()) {
    blocks.emplace_back(Heading{heading});
    blocks.emplace_back(Bullets{at_most(std::move(items), most)});
  }
}

TableRow trend_row(const model::Trend& trend) {
  const auto tips = trend.comparable();
  const double first = tips.front().chained;
  const double last = tips.back().chained;
  TableRow row{.cells = {trend.metric.name, support::format_date(tips.front().measured_at),
                         quantity(first, trend.metric.unit), quantity(last, trend.metric.unit),
                         first > 0 ? change(last / first - 1) : ""}};
  if (std::abs(last - first) > trend.metric.threshold * std::abs(first)) {
    row.tone = (last > first) == trend.metric.higher_is_better ? Tone::Better : Tone::Worse;
  }
  return row;
}

}  // namespace

std::string headline(const model::Overview& overview) {
  std::size_t open = 0;
  std::size_t quiet = 0;
  for (const model::Job& job : overview.jobs) {
    open += job.watch.open.size();
    quiet += job.alerts.empty() ? 0 : 1;
  }
  return fmt::format("{}: {}{}", support::count_of(overview.jobs.size(), "nightly job"),
                     open == 0 ? "no open regression" : support::count_of(open, "open regression"),
                     quiet == 0 ? "" : fmt::format("; {} gone quiet", quiet));
}

Blocks describe_watch(const model::Watch& watch) {
  constexpr std::size_t most_settled = 10;
  if (watch.nights == 0) {
    return {};
  }
  Blocks blocks{Paragraph{fmt::format("{} so far; the last began {}.{}",
                                      support::count_of(watch.nights, "night"),
                                      support::format_time(watch.last_night),
                                      watch.open.empty() ? " No regression is open." : "")}};
  add_nightly_findings(blocks, "Open", watch.open, watch.open.size());
  add_nightly_findings(blocks, "Accepted", watch.accepted, most_settled);
  add_nightly_findings(blocks, "Fixed", watch.fixed, most_settled);
  return blocks;
}

Table jobs_table(const model::Overview& overview) {
  Table table{.head = {"Job", "Last night", "Open", "Accepted", "Fixed", "State"},
              .alignment = "lrrrrl"};
  for (const model::Job& job : overview.jobs) {
    const model::Watch& watch = job.watch;
    const Tone tone = watch.open.empty() ? Tone::Neutral : Tone::Worse;
    table.rows.push_back(
        {.cells = {name_of_job(job),
                   watch.nights == 0 ? "never" : support::format_date(watch.last_night),
                   std::to_string(watch.open.size()), std::to_string(watch.accepted.size()),
                   std::to_string(watch.fixed.size()), job.alerts.empty() ? "active" : "quiet"},
         .tone = job.alerts.empty() ? tone : Tone::Open});
  }
  return table;
}

Section section_of(const model::Job& job) {
  Section section{.title = name_of_job(job)};
  for (const std::string& alert : job.alerts) {
    section.blocks.emplace_back(Paragraph{alert});
  }
  std::ranges::move(describe_watch(job.watch), std::back_inserter(section.blocks));
  if (job.trends.empty()) {
    return section;
  }
  Table trends{.head = {"Metric", "Since", "Then", "Now", "Change"}, .alignment = "lrrrr"};
  std::ranges::transform(job.trends, std::back_inserter(trends.rows), trend_row);
  section.blocks.emplace_back(Heading{"Trends"});
  section.blocks.emplace_back(std::move(trends));
  if (std::ranges::any_of(job.trends, [](const model::Trend& trend) {
        return trend.tips.front().series != trend.tips.back().series;
      })) {
    section.blocks.emplace_back(
        Paragraph{"The benchmark, the toolchain or the machine has changed. Earlier figures are "
                  "scaled to the "
                  "present ones, by a commit that was measured both ways."});
  }
  return section;
}

}  // namespace culprit::report

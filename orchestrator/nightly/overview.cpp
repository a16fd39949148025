#include "nightly/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "nightly/alert.h"
#include "support/text.h"

namespace culprit::nightly {
namespace {

constexpr std::int64_t seconds_a_day = 86400;

std::string under_heading(std::string_view heading, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("{}:\n{}", heading, lines);
}

}  // namespace

std::vector<std::string> alerts_about(const std::vector<Night>& nights, unsigned limit) {
  std::vector<std::string> alerts;
  if (const auto alert = alert_about(nights, limit)) {
    alerts.push_back(*alert);
  }
  // A timer that has stopped leaves no night to count.
  const std::int64_t days =
      nights.empty() ? 0 : (std::time(nullptr) - nights.back().started_at) / seconds_a_day;
  if (days >= limit) {
    alerts.push_back(fmt::format("Alert: `culprit nightly` has not been started for {}.",
                                 support::count_of(static_cast<std::size_t>(days), "day")));
  }
  return alerts;
}

model::Watch watch_of(const Journal& journal) {
  const std::vector<Night> nights = journal.nights();
  const std::vector<Finding> findings = journal.findings();
  const auto acceptances = journal.acceptances();
  model::Watch watch{nights.size(), nights.empty() ? 0 : nights.back().started_at};
  for (const Finding& finding : findings) {
    model::NightlyFinding line{finding.id, describe(finding), finding.commit(),
                               finding.announced_at};
    if (finding.state == Finding::State::Fixed) {
      const auto fix = std::ranges::find(findings, finding.fixed_by, &Finding::id);
      line.note = fix == findings.end() ? "" : "undone by " + place_of(*fix);
      watch.fixed.push_back(std::move(line));
    } else if (finding.open() && acceptances.contains(finding.id)) {
      line.note = support::one_line(acceptances.at(finding.id).note);
      watch.accepted.push_back(std::move(line));
    } else if (finding.open()) {
      watch.open.push_back(std::move(line));
    }
  }
  return watch;
}

std::string list_findings(const Journal& journal) {
  const model::Watch watch = watch_of(journal);
  std::string open;
  std::string accepted;
  std::string suspected;
  for (const model::NightlyFinding& finding : watch.open) {
    open += fmt::format("  {}  {}, announced {}\n", finding.id, finding.text,
                        support::format_date(finding.announced_at));
  }
  for (const model::NightlyFinding& finding : watch.accepted) {
    accepted += fmt::format("  {}  {}{}{}\n", finding.id, finding.text,
                            finding.note.empty() ? "" : ": ", finding.note);
  }
  for (const Finding& finding : journal.findings()) {
    if (finding.state == Finding::State::Suspected) {
      suspected += fmt::format("  {}  {}\n", finding.id, describe(finding));
    }
  }
  return (open.empty() ? "No open regression.\n" : under_heading("Open", open)) +
         under_heading("Accepted", accepted) + under_heading("Not confirmed", suspected);
}

std::string overview(const Journal& journal, const config::Settings& settings, bool running) {
  std::vector<Night> nights = journal.nights();
  if (nights.empty()) {
    return {};
  }
  std::string text = fmt::format(
      "Nightly{}: {}, the last started {}",
      journal.variant().empty() ? "" : " [" + support::one_line(journal.variant()) + "]",
      support::count_of(nights.size(), "night"), support::format_time(nights.back().started_at));
  if (const auto ranges = journal.ranges(); !ranges.empty()) {
    text += "; the tip is " + ranges.back().tip.brief();
  }
  text += ".\n";
  if (running && nights.back().outcome == Night::Outcome::Unended) {
    nights.back().outcome = Night::Outcome::Idle;
  } else if (!problem_of(nights.back()).empty()) {
    text += fmt::format("The last night: {}\n", problem_of(nights.back()));
  }
  for (const std::string& alert : alerts_about(nights, settings.nightly.alert_after)) {
    text += alert + "\n";
  }
  const std::size_t unsent = journal.unheard_by(Audience::NotifyCommand).size();
  if (unsent > 0 && !settings.notify.command.empty()) {
    text += fmt::format("The [notify] command has yet to take {}; the next night tries again.\n",
                        support::count_of(unsent, "announcement"));
  }
  return text + list_findings(journal);
}

}  // namespace culprit::nightly

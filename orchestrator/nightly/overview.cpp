#include "nightly/overview.h"

#include <fmt/format.h>

#include <ctime>

#include "nightly/alert.h"
#include "support/text.h"

namespace culprit::nightly {
namespace {

constexpr std::int64_t seconds_a_day = 86400;

std::string under_heading(std::string_view heading, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("{}:\n{}", heading, lines);
}

std::string list_alerts(const std::vector<Night>& nights, unsigned limit) {
  std::string text;
  if (const auto alert = alert_about(nights, limit)) {
    text = *alert + "\n";
  }
  // A timer that has stopped leaves no night to count.
  const std::int64_t days = (std::time(nullptr) - nights.back().started_at) / seconds_a_day;
  if (days >= limit) {
    text += fmt::format("Alert: `culprit nightly` has not been started for {}.\n",
                        support::count_of(static_cast<std::size_t>(days), "day"));
  }
  return text;
}

}  // namespace

std::string list_findings(const Journal& journal) {
  const auto acceptances = journal.acceptances();
  std::string open;
  std::string accepted;
  std::string suspected;
  for (const Finding& finding : journal.findings()) {
    const std::string line = fmt::format("  {}  {}", finding.id, describe(finding));
    const auto acceptance = acceptances.find(finding.id);
    if (finding.state == Finding::State::Suspected) {
      suspected += line + "\n";
    } else if (finding.open() && acceptance == acceptances.end()) {
      open += fmt::format("{}, announced {}\n", line, support::format_date(finding.announced_at));
    } else if (finding.open()) {
      const std::string note = support::one_line(acceptance->second.note);
      accepted += fmt::format("{}{}{}\n", line, note.empty() ? "" : ": ", note);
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
  text += list_alerts(nights, settings.nightly.alert_after);
  const std::size_t unsent = journal.unheard_by(Audience::NotifyCommand).size();
  if (unsent > 0 && !settings.notify.command.empty()) {
    text += fmt::format("The [notify] command has yet to take {}; the next night tries again.\n",
                        support::count_of(unsent, "announcement"));
  }
  return text + list_findings(journal);
}

}  // namespace culprit::nightly

#include "nightly/alert.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace culprit::nightly {
namespace {

/// Newest first.
std::vector<Night> missed_in_a_row(const std::vector<Night>& nights) {
  std::vector<Night> missed;
  for (auto night = nights.rbegin();
       night != nights.rend() && night->outcome != Night::Outcome::Measured; ++night) {
    if (night->outcome != Night::Outcome::Idle) {
      missed.push_back(*night);
    }
  }
  return missed;
}

}  // namespace

std::string problem_of(const Night& night) {
  return night.outcome == Night::Outcome::Unended ? "it was interrupted or killed"
                                                  : support::one_line(night.problem);
}

std::optional<std::string> alert_about(const std::vector<Night>& nights, unsigned limit) {
  const std::vector<Night> missed = missed_in_a_row(nights);
  if (missed.size() < limit) {
    return std::nullopt;
  }
  return fmt::format("Alert: {} without a measurement, since {}. The last time: {}",
                     support::count_of(missed.size(), "night"),
                     support::format_date(missed.back().started_at), problem_of(missed.front()));
}

bool raise_alert_if_due(const Journal& journal, unsigned limit) {
  const std::vector<Night> nights = journal.nights();
  std::vector<Night> missed = missed_in_a_row(nights);
  if (std::ranges::find(missed, true, &Night::alerted) - missed.begin() < limit) {
    return false;
  }
  missed.front().alerted = true;
  db::Transaction transaction = journal.transaction();
  journal.record(missed.front());
  journal.announce({{alert_about(nights, limit).value()}});
  transaction.commit();
  return true;
}

}  // namespace culprit::nightly

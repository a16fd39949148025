#include "vm/session/intervals.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <utility>

#include "vm/session/console.h"

namespace culprit::vm {

LinePattern::LinePattern(const std::string& text)
    : regex_(text.empty() ? nullptr : std::make_shared<const RE2>(text)) {}

bool LinePattern::is_in(std::string_view line) const {
  return regex_ && !line.empty() && RE2::PartialMatch({line.data(), line.size()}, *regex_);
}

IntervalTimer::IntervalTimer(const std::map<std::string, Interval>& intervals, GuestClock clock)
    : clock_(std::move(clock)) {
  for (const auto& [name, interval] : intervals) {
    watches_.push_back({name, LinePattern(interval.from), LinePattern(interval.to),
                        interval.from.empty() ? std::optional(0.0) : std::nullopt});
  }
}

void IntervalTimer::feed(std::string_view piece) {
  line_ += piece.substr(0, piece.find('\n'));
  const bool ends = piece.ends_with('\n') || line_.size() >= longest_console_line;
  for (Watch& watch : watches_) {
    if (!watch.start && watch.from.is_in(line_)) {
      watch.start = clock_();
      watch.started_in_this_line = true;
    } else if (watch.start && !watch.end && !watch.started_in_this_line && watch.to.is_in(line_)) {
      watch.end = clock_();
    }
    watch.started_in_this_line &= !ends;
  }
  line_.resize(ends ? 0 : line_.size());
}

void IntervalTimer::note_ready(const GuestClock& when) {
  for (Watch& watch : watches_) {
    if (watch.to.empty() && watch.start && !watch.end && !ready_) {
      watch.end = when();
    }
  }
  ready_ = true;
}

void IntervalTimer::report(SessionResult& result) const {
  for (const Watch& watch : watches_) {
    if (watch.start && watch.end) {
      result.add_to_every_err(interval_line(watch.name, *watch.end - *watch.start));
    } else {
      result.notes += fmt::format("\nculprit-warning: the console did not show the `{}` of {}\n",
                                  watch.start ? "to" : "from", "the interval " + watch.name);
    }
  }
}

std::string interval_line(std::string_view name, double seconds) {
  return fmt::format("\n{}{}: {:.6f}\n", interval_prefix, name, seconds);
}

}  // namespace culprit::vm

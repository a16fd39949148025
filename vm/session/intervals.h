#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/session/session.h"

namespace re2 {
class RE2;
}

namespace culprit::vm {

/// Seconds since the guest was switched on.
using GuestClock = std::function<double()>;

/// A regular expression that is sought in a line of the console. An empty one is never found.
class LinePattern {
 public:
  explicit LinePattern(const std::string& text);

  bool empty() const { return !regex_; }
  bool is_in(std::string_view line) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

/// How a time stands in standard error, where a metric finds it.
std::string interval_line(std::string_view name, double seconds);

/// Times a workload's intervals. It reads the clock only when one starts or ends.
class IntervalTimer {
 public:
  IntervalTimer(const std::map<std::string, Interval>& intervals, GuestClock clock);

  /// Takes plain text with no line end before its last character.
  void feed(std::string_view piece);
  /// The guest was ready for the workload at this time. Only the first call counts.
  void note_ready(const GuestClock& when);

  /// Adds a line to `err` for each interval, and a warning to `notes` for each that did not end.
  void report(SessionResult& result) const;

 private:
  struct Watch {
    std::string name;
    LinePattern from;
    LinePattern to;
    std::optional<double> start;
    std::optional<double> end;
    bool started_in_this_line = false;
  };

  GuestClock clock_;
  std::vector<Watch> watches_;
  std::string line_;
  bool ready_ = false;
};

}  // namespace culprit::vm

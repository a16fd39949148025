#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/host/bounded_text.h"
#include "vm/session/intervals.h"

namespace culprit::vm {

/// Carries out a workload on the console alone, for a guest that has no shell: types a line, waits
/// for a pattern, and so on. Pure: the caller brings the text and the time.
class Dialogue {
 public:
  using Time = std::chrono::milliseconds;

  Dialogue(const WorkloadSpec& workload, GuestClock clock);

  /// Takes plain text with no line end before its last character, or none if time has passed.
  void feed(std::string_view piece, Time now);

  /// The stages that began since the last call, and what to type.
  struct News {
    std::vector<Stage> stages;
    std::string keys;
  };
  News take_news();

  /// When the console first showed `ready`.
  std::optional<double> ready_at() const { return ready_at_; }
  /// Empty until it is over. Its `out` is what the command printed, or without one all the console.
  const std::optional<SessionResult>& result() const { return result_; }

 private:
  struct Step {
    Stage stage;
    std::string typed;
    bool awaits_prompt = true;  ///< `ready`, and not `until`.
  };

  void begin_step();
  void end_line();
  void end_step(double ended_at);

  GuestClock clock_;
  LinePattern ready_;
  LinePattern until_;
  LinePattern failure_;
  LinePattern panic_;
  bool has_command_;
  std::vector<Step> steps_;
  std::size_t step_ = 0;
  std::string line_;
  bool awaits_echo_ = false;
  Time last_text_{};
  double began_at_ = 0;
  std::optional<double> matched_at_;  ///< Since when `line_` has shown the awaited pattern.
  std::optional<double> ready_at_;
  BoundedText output_{output_limit};
  News news_;
  std::optional<SessionResult> result_;
};

}  // namespace culprit::vm

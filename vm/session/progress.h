#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "vm/session/channel.h"
#include "vm/session/session.h"

namespace culprit::vm {

/// Follows a session from stage to stage, with a deadline for each.
class Progress {
 public:
  Progress(std::chrono::milliseconds timeout, std::chrono::milliseconds boot_timeout);

  /// Either by the markers among these bytes, or directly.
  void feed(std::string_view bytes);
  void enter(Stage stage);

  Stage stage() const { return stage_; }
  /// As SessionResult::place.
  std::size_t place() const { return place_; }
  /// The machine has got as far as the workload.
  bool is_up() const { return stage_ > Stage::Devices; }
  /// "while booting" or "during the workload's setup".
  std::string moment() const;
  std::optional<std::string_view> results() const { return channel_.results(); }

  std::chrono::milliseconds elapsed() const;
  bool overdue() const { return elapsed() > deadline_; }
  SessionResult timed_out() const;

 private:
  std::chrono::milliseconds timeout_;
  std::chrono::milliseconds boot_timeout_;
  ChannelReader channel_;
  Stage stage_ = Stage::Boot;
  std::size_t place_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::milliseconds deadline_;
};

/// What a pipe holds right now, without waiting.
std::string read_available(int descriptor);

}  // namespace culprit::vm

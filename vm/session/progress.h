#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "vm/session/channel.h"
#include "vm/session/job.h"

namespace culprit::vm {

/// Follows a session from stage to stage, with a deadline for each.
class Progress {
 public:
  Progress(const Job& job, std::chrono::milliseconds boot_timeout, const TimingHooks& hooks);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void feed(std::string_view bytes);

  /// Empty until the session has started.
  const std::string& stage() const { return stage_; }
  /// The machine has got as far as the workload.
  bool is_up() const;
  /// "while booting" or "during the workload's setup".
  std::string moment() const;
  std::optional<std::string_view> results() const { return channel_.results(); }

  std::chrono::milliseconds elapsed() const;
  bool overdue() const { return elapsed() > deadline_; }
  JobResult timed_out() const;

 private:
  void enter(const std::string& stage);

  const Job& job_;
  std::chrono::milliseconds boot_timeout_;
  const TimingHooks& hooks_;
  ChannelReader channel_;
  std::string stage_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::milliseconds deadline_;
};

/// What a pipe holds right now, without waiting.
std::string read_available(int descriptor);

}  // namespace culprit::vm

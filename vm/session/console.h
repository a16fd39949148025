#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "vm/host/text.h"
#include "vm/spec/systems.h"

// Reading a serial console. Pure: bytes in, findings out.
namespace culprit::vm {

/// Drops escape sequences and control characters, also where they span two pieces, and makes every
/// kind of line end a newline.
class PlainText {
 public:
  std::string feed(std::string_view bytes);

 private:
  EscapeFilter escapes_;
};

/// A longer line is read as several.
inline constexpr std::size_t longest_console_line = 4096;

/// A line after which a guest will never finish its session.
struct ConsoleFailure {
  Symptom symptom;
  std::string line;
  std::string lead_up;  ///< The last few lines before it.
};

class ConsoleWatcher {
 public:
  explicit ConsoleWatcher(Os os) : os_(os) {}

  /// Takes plain text.
  void feed(std::string_view text);
  /// From now on a prompt is no loader's.
  void note_booted() { has_booted_ = true; }

  /// The first sign of trouble.
  const std::optional<ConsoleFailure>& failure() const { return failure_; }
  /// The line with that sign has ended.
  bool is_past_failure() const { return is_past_failure_; }
  /// The last few lines.
  std::string recent() const { return recent_ + line_; }

  /// What to type now so that a kernel's debugger, if it waits at its prompt, prints a backtrace.
  std::string keys_for_debugger();

 private:
  void examine_line(bool is_whole);

  Os os_;
  std::string line_;
  std::string recent_;
  std::optional<ConsoleFailure> failure_;
  bool is_past_failure_ = false;
  bool has_booted_ = false;
  bool asked_for_backtrace_ = false;
};

}  // namespace culprit::vm

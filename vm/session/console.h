#pragma once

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

/// A line after which a guest will never finish its session.
struct ConsoleFailure {
  Symptom::Kind kind = Symptom::Kind::Panic;
  std::string line;
};

class ConsoleWatcher {
 public:
  explicit ConsoleWatcher(Os os) : os_(os) {}

  /// Takes plain text.
  void feed(std::string_view text);

  /// The first sign of trouble.
  const std::optional<ConsoleFailure>& failure() const { return failure_; }
  /// The last few lines.
  const std::string& recent() const { return recent_; }

 private:
  void examine_line();

  Os os_;
  std::string line_;
  std::string recent_;
  std::optional<ConsoleFailure> failure_;
  bool failure_is_whole_ = false;
};

}  // namespace culprit::vm

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "vm/host/text.h"
#include "vm/session/job.h"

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

/// A line after which a guest will never finish its job.
struct Distress {
  enum class Kind { Panic, CannotBoot, Halted };
  Kind kind = Kind::Panic;
  std::string line;
};

class ConsoleWatcher {
 public:
  explicit ConsoleWatcher(Os os) : os_(os) {}

  /// Takes plain text.
  void feed(std::string_view text);

  /// The first sign of trouble.
  const std::optional<Distress>& distress() const { return distress_; }
  /// The last few lines.
  const std::string& recent() const { return recent_; }

 private:
  void examine_line();

  Os os_;
  std::string line_;
  std::string recent_;
  std::optional<Distress> distress_;
  bool distress_is_whole_ = false;
};

}  // namespace culprit::vm

#pragma once

#include <termios.h>

#include <optional>
#include <string>
#include <string_view>

namespace culprit::vm {

/// Lends standard input and output to a guest's console. On a terminal every key goes to the guest,
/// Ctrl-C too, for as long as this object lives.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  static void show(std::string_view bytes);

  /// For poll(2); -1 while no input is wanted.
  int descriptor(bool shell_is_ready) const;

  /// What was typed. Input from a pipe waits for the shell, and its end reads as "exit".
  std::string read_keys(bool shell_is_ready);

  /// The user typed Ctrl-].
  bool hung_up() const { return hung_up_; }

 private:
  std::optional<termios> saved_;
  bool ended_ = false;
  bool hung_up_ = false;
};

}  // namespace culprit::vm

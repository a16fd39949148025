#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace culprit::vm {

/// Gets from a serial console to a shell and types one line there. Pure: the caller brings the text
/// and the time, and stops asking once the line has had its effect.
///
/// No step is trusted to work. A kernel message may split a prompt, and getty or login may discard
/// what was typed, so when nothing happens it presses Enter and answers whatever prompt comes.
class Login {
 public:
  using Time = std::chrono::milliseconds;

  Login(std::string user, std::string password, std::string line);

  /// Takes the plain text that came since the last call, if any, and returns what to type.
  std::string respond(std::string_view text, Time now);

  /// It has seen the first prompt.
  bool has_begun() const { return typed_ != Typed::Nothing; }
  /// The user or the password is wrong: it failed too often for bad luck.
  bool refused() const { return refusals_ >= 3; }

 private:
  enum class Typed { Nothing, Name, Password, Line };

  std::string answer_prompt(Time now);
  std::string nudge(Time now);
  bool saw(std::string_view text) const { return unanswered_.find(text) != std::string::npos; }

  std::string user_;
  std::string password_;
  std::string line_;
  std::string unanswered_;
  Typed typed_ = Typed::Nothing;
  bool nudged_ = false;
  bool spoilt_ = false;  ///< Something else was typed between the name and the password.
  int refusals_ = 0;
  Time last_text_{};
  Time last_typing_{};
  Time patience_ = std::chrono::seconds(3);
};

}  // namespace culprit::vm

#include "vm/qemu/login.h"

#include <algorithm>
#include <utility>

namespace culprit::vm {

Login::Login(std::string user, std::string password, std::string line)
    : user_(std::move(user)), password_(std::move(password)), line_(std::move(line)) {}

std::string Login::respond(std::string_view text, Time now) {
  constexpr std::size_t memory = 4096;
  if (!text.empty()) {
    last_text_ = now;
    unanswered_ += text;
  }
  // These end like the prompt for a name.
  for (const std::string_view report : {"Last login:", "failed login:", "successful login:"}) {
    if (const std::size_t at = unanswered_.find(report); at != std::string::npos) {
      unanswered_.erase(at, report.size());
    }
  }
  const bool was_refused = !spoilt_ && (saw("Login incorrect") || saw("login refused"));
  std::string keys = answer_prompt(now);
  if (keys.empty()) {
    keys = nudge(now);
  }
  if (!keys.empty()) {
    refusals_ += was_refused ? 1 : 0;
    last_typing_ = now;
    unanswered_.clear();
  }
  unanswered_.erase(0, unanswered_.size() - std::min(unanswered_.size(), memory));
  return keys;
}

std::string Login::answer_prompt(Time now) {
  const bool wants_password = saw("Password:");
  if (wants_password || saw("login: ")) {
    spoilt_ = wants_password && (spoilt_ || typed_ != Typed::Name);
    typed_ = wants_password ? Typed::Password : Typed::Name;
    nudged_ = false;
    return (wants_password ? password_ : user_) + "\r";
  }
  // A shell may redraw its prompt while it echoes the line.
  if (typed_ == Typed::Line && !nudged_) {
    return {};
  }
  const bool settled = now - last_text_ >= std::chrono::milliseconds(200);
  if (typed_ == Typed::Line && settled && unanswered_.ends_with("\n> ")) {
    // Part of the line was lost, and the shell waits for a closing quote.
    return "\003";
  }
  const auto prompts = {"# ", "$ ", "% "};
  const bool at_shell = std::ranges::any_of(prompts, [&](std::string_view prompt) {
    // Before a login, only a system that logs in by itself shows a shell, and then waits.
    return typed_ == Typed::Nothing ? settled && unanswered_.ends_with(prompt) : saw(prompt);
  });
  // After a login, whatever answers Enter is a shell, however its prompt looks.
  const bool answers = typed_ != Typed::Nothing && nudged_ && settled && !unanswered_.empty() &&
                       !unanswered_.ends_with('\n');
  if (!at_shell && !answers) {
    return {};
  }
  spoilt_ |= typed_ == Typed::Name;
  typed_ = Typed::Line;
  nudged_ = false;
  return line_ + "\r";
}

std::string Login::nudge(Time now) {
  const bool silent = now - std::max(last_text_, last_typing_) >= patience_;
  const bool drowned_out = now - last_typing_ >= 5 * patience_;
  if (!silent && !drowned_out) {
    return {};
  }
  if (typed_ != Typed::Nothing) {
    // Perhaps the guest is only slow, and this Enter spoils the attempt.
    patience_ = std::min<Time>(2 * patience_, std::chrono::seconds(30));
  }
  spoilt_ |= typed_ == Typed::Name;
  nudged_ = true;
  return "\r";
}

}  // namespace culprit::vm

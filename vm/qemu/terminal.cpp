#include "vm/qemu/terminal.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>

#include "vm/session/progress.h"

namespace culprit::vm {

Terminal::Terminal() {
  termios modes{};
  if (::tcgetattr(STDIN_FILENO, &modes) == 0) {
    saved_ = modes;
    ::cfmakeraw(&modes);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
}

Terminal::~Terminal() {
  if (saved_) {
    ::tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
  }
}

void Terminal::show(std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

int Terminal::descriptor(bool shell_is_ready) const {
  return !ended_ && (shell_is_ready || saved_) ? STDIN_FILENO : -1;
}

std::string Terminal::read_keys(bool shell_is_ready) {
  pollfd watch{.fd = descriptor(shell_is_ready), .events = POLLIN};
  if (::poll(&watch, 1, 0) <= 0) {
    return {};
  }
  const std::string keys = read_available(STDIN_FILENO);
  ended_ = keys.empty();
  hung_up_ |= keys.find('\035') != std::string::npos;
  return ended_ ? "\nexit\n" : keys;
}

}  // namespace culprit::vm

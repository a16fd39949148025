#include "cli/live_status.h"

#include <fmt/format.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/text.h"

namespace culprit::cli {

class LiveStatus::Sink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  /// Replaces the status, after printing `log` where it stood.
  void redraw(std::vector<std::string> lines, std::string_view log = {}) {
    winsize size{};
    ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const std::size_t rows = size.ws_row > 0 ? size.ws_row : 24;
    lines.resize(std::min(lines.size(), rows / 2));

    std::string text = lines_.empty() ? "" : fmt::format("\x1b[{}A\r\x1b[J", lines_.size());
    text += log;
    for (const std::string& line : lines) {
      // With wrapping off, a line takes one row however wide it is.
      text += fmt::format("\x1b[?7l\x1b[1m{}\x1b[0m\x1b[?7h\n", support::one_line(line));
    }
    std::fputs(text.c_str(), stderr);
    lines_ = std::move(lines);
  }

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    redraw(lines_, {line.data(), line.size()});
  }
  void flush_() override {}

 private:
  std::vector<std::string> lines_;
};

bool LiveStatus::possible() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

LiveStatus::LiveStatus()
    : sink_(std::make_shared<Sink>()), plain_logger_(spdlog::default_logger()) {
  auto logger = std::make_shared<spdlog::logger>("live", sink_);
  logger->set_pattern("%H:%M:%S %v");
  logger->set_level(plain_logger_->level());
  spdlog::set_default_logger(logger);
}

LiveStatus::~LiveStatus() {
  sink_->redraw({});
  spdlog::set_default_logger(plain_logger_);
}

void LiveStatus::show(const std::vector<std::string>& lines) { sink_->redraw(lines); }

}  // namespace culprit::cli

#pragma once

#include <memory>
#include <string>
#include <vector>

namespace spdlog {
class logger;
}  // namespace spdlog

namespace culprit::cli {

/// A few lines at the foot of the terminal that are redrawn in place, while the log scrolls above.
class LiveStatus {
 public:
  /// Standard error is a terminal that can move its cursor.
  static bool possible();

  LiveStatus();
  LiveStatus(const LiveStatus&) = delete;
  LiveStatus& operator=(const LiveStatus&) = delete;
  ~LiveStatus();

  void show(const std::vector<std::string>& lines);

 private:
  class Sink;
  std::shared_ptr<Sink> sink_;
  std::shared_ptr<spdlog::logger> plain_logger_;
};

}  // namespace culprit::cli

#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

// What happens in the demo's made-up history. Only the generator and the final check know it.
namespace culprit::cli::demo {

/// The files below this folder that are compiled into culprit, by relative path.
const std::map<std::string_view, std::string_view>& embedded_files();

/// A function to call a slowdown from.
struct Site {
  std::string_view file;
  std::string_view caller;  ///< The start of the line that defines it.
};

/// Needless work for a hot path of the kernel. Its code is slowdowns/FUNCTION.c.
struct Slowdown {
  std::string_view function;
  std::array<Site, 2> sites;  ///< The first that the kernel has.
  std::string_view arguments;
  std::string_view subject;
  std::string_view body;
};

/// Positions count commits from the imported kernel, which is 0.
struct Planted {
  Slowdown slowdown;
  unsigned steps = 0;  ///< How long its loop is.
  std::size_t position = 0;
  std::optional<std::size_t> undone_at;
};

/// Commits that do not compile, both included.
struct Breakage {
  std::size_t first = 0;
  std::size_t last = 0;
};

struct HistorySpec {
  std::size_t commits = 0;
  /// Of a hundred harmless commits, how many touch a file that the build reads.
  unsigned compiled_percent = 0;
  std::vector<Planted> planted;
  std::vector<Breakage> breakages;
};

/// A change of speed, between the nearest positions that compile.
struct ExpectedStep {
  std::size_t before = 0;
  std::size_t after = 0;
  bool regression = true;
  std::string_view function;
};

HistorySpec short_history();
/// Shaped like NetBSD's sys time from 2016 to 2019.
HistorySpec full_history();

std::vector<ExpectedStep> expected_steps(const HistorySpec& spec);

}  // namespace culprit::cli::demo

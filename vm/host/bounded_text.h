#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "vm/host/files.h"

namespace culprit::vm {

/// Of each output stream of a run, and of a console log. Past it the start and the end are kept.
inline constexpr std::size_t output_limit = std::size_t{4} << 20U;

/// Whether the middle of a run's stream was left out. The note that says so makes what is kept
/// longer than any whole stream, so this holds for every stored run too.
inline bool was_cut(std::string_view stream) { return stream.size() > output_limit; }

/// Collects output of any length in bounded memory: past the limit, its start and its end.
class BoundedText {
 public:
  explicit BoundedText(std::size_t limit) : half_(limit / 2) {}

  void append(std::string_view bytes);

  bool truncated() const { return total_ > 2 * half_; }
  /// With a line that says how much was left out.
  std::string text() const;

 private:
  std::size_t half_;
  std::size_t total_ = 0;
  std::string start_;
  std::string end_;
};

/// A log file that always ends with the latest output, also if its writer is killed. Its middle is
/// cut out whenever it reaches twice the limit.
class BoundedLog {
 public:
  /// Appends to the file.
  BoundedLog(const std::filesystem::path& path, std::size_t limit);

  void append(std::string_view bytes);
  /// Cuts it down to the limit.
  void finish();

 private:
  Descriptor file_;
  BoundedText text_;
  std::size_t limit_;
  std::size_t written_ = 0;  ///< The file ends with so many bytes of this log.
};

}  // namespace culprit::vm

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/metric.h"
#include "workloads/figure.h"

namespace culprit::config {

/// [[metric]]
struct Metric {
  model::Metric judged;
  std::string regex;  ///< With neither this nor `json`: real, user or sys.
  std::string json;
  std::string place;          ///< "file:line", for messages.
  std::string will_it_scale;  ///< In place of `regex` or `json`: "average" or a column.
  std::string bare_unit;      ///< Of numbers printed without one, where that is not `judged.unit`.
  workloads::Combine combine = workloads::Combine::Refuse;
  workloads::DecimalMark decimal_mark = workloads::DecimalMark::Unknown;

  /// Whether it is real, user or sys.
  bool is_time() const { return regex.empty() && json.empty() && will_it_scale.empty(); }
};

/// A host file or folder and its path in the guest; a relative one lies in the working folder.
struct GuestFile {
  std::filesystem::path from;
  std::filesystem::path to;
};

/// A file that culprit serves from the host; the guest finds it at $CULPRIT_DOWNLOAD_URL.
struct Download {
  std::uint64_t bytes = 0;
  double bits_per_second = 0;
};

enum class PrepareFor { Once, EachRevision };

/// [workload] or one [[workload]], with its preset already expanded.
struct Workload {
  std::string name;
  std::string preset;
  std::string prepare;  ///< Fills $CULPRIT_PREPARED, which is cached and which the others can read.
  PrepareFor prepare_for = PrepareFor::Once;
  std::string setup;
  std::string command;
  std::string check;  ///< Gets the command's output in the files $CULPRIT_STDOUT, $CULPRIT_STDERR.
  unsigned warmups = 0;
  std::chrono::milliseconds timeout = std::chrono::hours(2);
  std::vector<GuestFile> files;
  std::vector<std::string> programs;  ///< Host programs that an initramfs guest gets.
  /// The preset's files by relative path; the commands find them in $CULPRIT_PRESET.
  std::map<std::string, std::string> preset_files;
  std::map<std::string, std::string> env;
  bool needs_network = false;  ///< The guest kernel must have TCP/IP, if only for loopback.
  std::optional<Download> download;
  std::vector<Metric> metrics;
};

}  // namespace culprit::config

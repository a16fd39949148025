#pragma once

#include <filesystem>
#include <string_view>

#include "model/result.h"
#include "vm/host/files.h"

namespace culprit::machine {

/// A folder in the run cache that is filled once, by whichever worker needs it first. Entries that
/// no run has used for a week are removed whenever a new one is made.
class CacheEntry {
 public:
  /// If the entry is not ready, waits for others who are filling it; if it still is not, the folder
  /// is now empty and this object's to fill.
  CacheEntry(const std::filesystem::path& cache, std::string_view kind, const model::Facts& key);
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;
  /// Removes a folder that was not published.
  ~CacheEntry();

  bool ready() const { return ready_; }
  const std::filesystem::path& folder() const { return folder_; }
  void publish();

 private:
  std::filesystem::path folder_;
  vm::Descriptor lock_;
  bool ready_ = false;
};

}  // namespace culprit::machine

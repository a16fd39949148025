#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "bench/dice.h"

namespace culprit::bench {

/// A history with merges. Parents come before their children, and the new end last.
struct Shape {
  std::vector<std::vector<std::uint32_t>> parents;
  std::size_t old_end = 0;

  /// By commit. Both of these include `commit` itself.
  std::vector<bool> descendants(std::size_t commit) const;
  std::vector<bool> ancestors(std::size_t commit) const;
};

/// About `commits` commits after the old end, and as many before it, merged as a kernel's are: most
/// lie on branches of heavy-tailed length, which fork from old releases, merge topics of their own
/// and now and then merge the main line back.
Shape generate_shape(std::size_t commits, Dice& dice);

/// The old end's number, then a line for each commit from 1 on: how far back its parents lie.
Shape read_shape(const std::filesystem::path& file);

}  // namespace culprit::bench

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proof/explain/profile.h"
#include "vm/qemu/sampler.h"

namespace culprit::proof {

inline constexpr auto user_space_entry = "[user space]";
inline constexpr auto unknown_code_entry = "[modules and other kernel code]";
inline constexpr auto idle_entry = "[idle]";

/// A kernel's functions by address.
class Symbols {
 public:
  /// Takes the text of an artifact's `symbols` and, if it has one, of its `sources`.
  Symbols(const std::string& symbols, const std::string& sources);

  bool empty() const { return symbols_.empty(); }
  void resolve(const vm::CpuSamples& samples, Profile& profile) const;

 private:
  struct Symbol {
    std::uint64_t address = 0;
    std::string name;  ///< Empty for data, which only ends the function before it.
    std::string file;
  };
  std::vector<Symbol> symbols_;
};

/// Adds what `perf report` printed, which has resolved its samples itself.
void add_perf_report(const std::string& report, Profile& profile);

}  // namespace culprit::proof

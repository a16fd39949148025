#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/profile.h"
#include "vm/qemu/sampler.h"

namespace culprit::machine {

/// A kernel's functions by address.
class Symbols {
 public:
  /// Takes the text of an artifact's `symbols` and, if it has one, of its `sources`.
  Symbols(const std::string& symbols, const std::string& sources);

  bool empty() const { return symbols_.empty(); }
  /// Takes the lines of /proc/kallsyms that name a module.
  void add_modules(const std::string& kallsyms);
  /// Programs lie below this.
  std::uint64_t kernel_start() const;

  /// `text_address` is where the running kernel had _stext, if it may have moved itself.
  Function function_at(std::uint64_t address, std::optional<std::uint64_t> text_address) const;
  void resolve(const vm::CpuSamples& samples, Profile& profile,
               std::optional<std::uint64_t> text_address = {}) const;

 private:
  struct Symbol {
    std::uint64_t address = 0;
    std::string name;  ///< Empty for data, which only ends the function before it.
    std::string file;
  };
  std::vector<Symbol> symbols_;
  std::map<std::uint64_t, Function> of_modules_;
  std::optional<std::uint64_t> text_address_;
};

}  // namespace culprit::machine

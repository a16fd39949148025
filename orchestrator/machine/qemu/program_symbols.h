#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "machine/profile.h"

namespace culprit::machine {

/// The functions of programs and libraries, found by the contents of a page of their code. So it
/// does not matter where a guest has loaded them.
class ProgramSymbols {
 public:
  /// A file, or all in a folder. What is no program or library is passed over.
  void add(const std::filesystem::path& path);

  /// Nothing for an unknown page. Code without a symbol is named after its file, in brackets.
  std::optional<Function> function_at(std::uint64_t page_hash, std::uint64_t offset) const;

 private:
  struct Symbol {
    std::uint64_t size = 0;
    std::string name;
  };
  struct Program {
    std::string name;
    std::map<std::uint64_t, Symbol> symbols;  ///< By address.
  };
  struct Page {
    std::size_t program = 0;
    std::uint64_t address = 0;
  };

  void add_file(const std::filesystem::path& file);

  std::vector<Program> programs_;
  std::unordered_map<std::uint64_t, Page> pages_;
};

}  // namespace culprit::machine

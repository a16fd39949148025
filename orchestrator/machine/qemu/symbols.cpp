#include "machine/qemu/symbols.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace culprit::machine {
namespace {

/// Compilers name a function's clones and cold parts "f.isra.0" or "f.cold", unalike in each build.
std::string without_clone_suffix(const std::string& symbol) {
  return symbol.substr(0, symbol.find('.', 1));
}

std::map<std::string, std::set<std::string>> files_by_function(const std::string& sources) {
  std::map<std::string, std::set<std::string>> files;
  std::istringstream lines(sources);
  for (std::string name, file; lines >> name >> std::ws && std::getline(lines, file);) {
    files[without_clone_suffix(name)].insert(file);
  }
  return files;
}

}  // namespace

Symbols::Symbols(const std::string& symbols, const std::string& sources) {
  std::istringstream lines(symbols);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    Symbol symbol;
    char type = 0;
    if (words >> std::hex >> symbol.address >> type >> symbol.name) {
      text_address_ = symbol.name == "_stext" ? symbol.address : text_address_;
      const bool is_code = std::string_view("tTwW").find(type) != std::string_view::npos &&
                           !symbol.name.ends_with("etext") && symbol.name != "_einittext";
      symbol.name = is_code ? without_clone_suffix(symbol.name) : "";
      symbols_.push_back(std::move(symbol));
    }
  }
  auto files = files_by_function(sources);
  // Of several names for one address the last counts, so that should be a function in a known file.
  std::ranges::stable_sort(symbols_, {}, [&](const Symbol& symbol) {
    return std::tuple(symbol.address, !symbol.name.empty(), files.contains(symbol.name));
  });
  symbols_.erase(symbols_.begin(), std::ranges::find_if(symbols_, [](const Symbol& symbol) {
                   return !symbol.name.empty();
                 }));
  std::string previous;
  for (Symbol& symbol : symbols_) {
    // Several files may have a static function of this name; a file's functions lie together.
    const std::set<std::string>& candidates = files[symbol.name];
    if (candidates.size() == 1) {
      previous = *candidates.begin();
    }
    symbol.file = candidates.contains(previous) ? previous : "";
  }
}

void Symbols::resolve(const vm::CpuSamples& samples, Profile& profile,
                      std::optional<std::uint64_t> text_address) const {
  constexpr std::uint64_t upper_half = std::uint64_t{1} << 63U;
  const std::uint64_t moved_by = text_address && text_address_ ? *text_address - *text_address_ : 0;
  for (const auto& [sampled, count] : samples.running) {
    const std::uint64_t address = sampled < upper_half ? sampled : sampled - moved_by;
    const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    if (next == symbols_.begin()) {
      profile.add(address < upper_half ? user_space_entry : unknown_code_entry, "", count);
    } else if (next == symbols_.end() || std::prev(next)->name.empty()) {
      profile.add(unknown_code_entry, "", count);
    } else {
      profile.add(std::prev(next)->name, std::prev(next)->file, count);
    }
  }
  if (samples.halted > 0) {
    profile.add(idle_entry, "", samples.halted);
  }
}

}  // namespace culprit::machine

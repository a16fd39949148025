#include "machine/qemu/symbols.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace culprit::machine {
namespace {

constexpr std::uint64_t upper_half = std::uint64_t{1} << 63U;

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

void Symbols::add_modules(const std::string& kallsyms) {
  std::istringstream lines(kallsyms);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::uint64_t address = 0;
    char type = 0;
    Function function{.in_kernel = true};
    if (words >> std::hex >> address >> type >> function.name >> function.file && address != 0) {
      function.name = without_clone_suffix(function.name);
      of_modules_[address] = std::move(function);
    }
  }
}

std::uint64_t Symbols::kernel_start() const {
  // A kernel that starts at low addresses moves itself up, out of the programs' way.
  constexpr std::uint64_t upper_half_of_32_bits = 0x80000000;
  constexpr std::uint64_t alignment = std::uint64_t{1} << 28U;
  const auto first =
      std::ranges::lower_bound(symbols_, upper_half_of_32_bits, {}, &Symbol::address);
  return first == symbols_.end() ? upper_half
                                 : std::min(first->address / alignment * alignment, upper_half);
}

Function Symbols::function_at(std::uint64_t address,
                              std::optional<std::uint64_t> text_address) const {
  constexpr std::uint64_t longest_function = 65536;
  const std::uint64_t start = kernel_start();
  // Only a kernel that has nothing up there runs at low addresses.
  if (address < start && !symbols_.empty() && symbols_.back().address >= start) {
    return {user_space_entry};
  }
  const std::uint64_t moved_by = text_address && text_address_ ? *text_address - *text_address_ : 0;
  const auto next = std::ranges::upper_bound(symbols_, address - moved_by, {}, &Symbol::address);
  if (next != symbols_.begin() && next != symbols_.end() && !std::prev(next)->name.empty()) {
    return {std::prev(next)->name, std::prev(next)->file, true};
  }
  const auto later = of_modules_.upper_bound(address);
  return later != of_modules_.begin() && address - std::prev(later)->first < longest_function
             ? std::prev(later)->second
             : Function{unknown_code_entry, "", true};
}

void Symbols::resolve(const vm::CpuSamples& samples, Profile& profile,
                      std::optional<std::uint64_t> text_address) const {
  for (const auto& [address, count] : samples.running) {
    const Function function = function_at(address, text_address);
    profile.add(function.name, function.file, count);
  }
  if (samples.halted > 0) {
    profile.add(idle_entry, "", samples.halted);
  }
}

}  // namespace culprit::machine

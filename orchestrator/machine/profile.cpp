#include "machine/profile.h"

namespace culprit::machine {

std::string without_clone_suffix(const std::string& symbol) {
  return symbol.substr(0, symbol.find('.', 1));
}

std::uint64_t CallTree::total(std::string_view root) const {
  std::uint64_t sum = 0;
  std::vector<bool> counts;
  for (const Call& call : calls) {
    counts.push_back(call.caller ? counts[*call.caller]
                                 : root.empty() || functions[call.function].name == root);
    sum += counts.back() ? call.instructions : 0;
  }
  return sum;
}

void Profile::add(const std::string& function, const std::string& file, std::size_t samples) {
  Entry& entry = functions[function];
  if (samples > entry.samples) {
    entry.file = file;
  }
  entry.samples += samples;
}

std::size_t Profile::samples() const {
  std::size_t sum = 0;
  for (const auto& [name, entry] : functions) {
    sum += entry.samples;
  }
  return sum;
}

}  // namespace culprit::machine

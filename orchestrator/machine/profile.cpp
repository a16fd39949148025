#include "machine/profile.h"

namespace culprit::machine {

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

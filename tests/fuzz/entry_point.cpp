// libFuzzer's entry point, for the target that CULPRIT_FUZZ_TARGET names.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("CULPRIT_FUZZ_TARGET");
  static const auto target = culprit::fuzz::targets().at(name != nullptr ? name : "config_file");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}

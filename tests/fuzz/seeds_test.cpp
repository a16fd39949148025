#include <gtest/gtest.h>

#include <filesystem>

#include "targets.h"
#include "vm/host/files.h"

namespace culprit::fuzz {
namespace {

// The seeds include every input with which a fuzzer has found a fault.
TEST(Seeds, KeepEveryPromiseWholeAndCutShort) {
  for (const auto& [name, target] : targets()) {
    const auto folder = std::filesystem::path(FUZZ_SEEDS) / name;
    ASSERT_FALSE(std::filesystem::is_empty(folder)) << folder;
    for (const auto& seed : std::filesystem::directory_iterator(folder)) {
      const std::string input = vm::read_file(seed.path());
      for (std::size_t eighths = 0; eighths <= 8; ++eighths) {
        EXPECT_NO_THROW(target(input.substr(0, input.size() * eighths / 8))) << seed.path();
      }
    }
  }
}

}  // namespace
}  // namespace culprit::fuzz

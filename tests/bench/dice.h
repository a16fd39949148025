#pragma once

#include <cstddef>
#include <cstdint>

namespace culprit::bench {

/// Random draws that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  double uniform(double low = 0, double high = 1);
  std::size_t between(std::size_t first, std::size_t last);
  double normal();

 private:
  std::uint64_t state_;
};

}  // namespace culprit::bench

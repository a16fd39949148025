#include "bench/dice.h"

#include <cmath>
#include <numbers>

#include "search/stats/numbers.h"

namespace culprit::bench {

using search::real;

/// SplitMix64.
std::uint64_t Dice::bits() {
  std::uint64_t x = state_ += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

double Dice::uniform(double low, double high) {
  return low + (high - low) * std::ldexp(real(bits() >> 11U), -53);
}

std::size_t Dice::between(std::size_t first, std::size_t last) {
  return first + bits() % (last - first + 1);
}

double Dice::normal() {
  const double radius = std::sqrt(-2 * std::log1p(-uniform()));
  return radius * std::cos(uniform(0, 2 * std::numbers::pi));
}

}  // namespace culprit::bench

#include "model/result.h"

#include <algorithm>
#include <array>

namespace culprit::model {
namespace {

constexpr std::array<std::string_view, 5> kFailureNames{"build", "boot", "panic", "timeout",
                                                        "workload"};

}  // namespace

std::string_view name_of(FailureKind kind) {
  return kFailureNames.at(static_cast<std::size_t>(kind));
}

std::optional<FailureKind> failure_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kFailureNames, name);
  if (found == kFailureNames.end()) {
    return std::nullopt;
  }
  return static_cast<FailureKind>(found - kFailureNames.begin());
}

}  // namespace culprit::model

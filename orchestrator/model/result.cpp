#include "model/result.h"

#include <algorithm>
#include <array>

namespace culprit::model {
namespace {

constexpr std::array<std::string_view, 7> failure_names{"build",    "boot",     "panic", "timeout",
                                                        "workload", "transfer", "test"};

}  // namespace

std::string_view name_of(FailureKind kind) {
  return failure_names.at(static_cast<std::size_t>(kind));
}

std::optional<FailureKind> failure_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(failure_names, name);
  if (found == failure_names.end()) {
    return std::nullopt;
  }
  return static_cast<FailureKind>(found - failure_names.begin());
}

}  // namespace culprit::model

#include "db/rows.h"

#include <algorithm>
#include <array>

namespace culprit::db {
namespace {

constexpr std::array<std::string_view, 9> outcome_names{
    "ok", "skipped", "host", "build", "boot", "panic", "timeout", "workload", "transfer"};

}  // namespace

std::string_view name_of(SearchKind kind) {
  return std::array{"run", "nightly", "compare"}.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}

std::optional<Outcome> outcome_named(std::string_view name) {
  const auto* found = std::ranges::find(outcome_names, name);
  if (found == outcome_names.end()) {
    return std::nullopt;
  }
  return static_cast<Outcome>(found - outcome_names.begin());
}

}  // namespace culprit::db

#include "state/request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "config/mixed_variant.h"
#include "support/text.h"

namespace culprit::state {

std::string describe(const Target& target) {
  const std::string name =
      (target.commit ? target.commit->brief() : "image " + target.ready_made.substr(0, 8)) +
      (target.amended() ? " (changed)" : "");
  if (config::is_mixed_variant(target.variant)) {
    return fmt::format("{} [mix {:.8}]", name,
                       std::filesystem::path(target.variant).stem().string());
  }
  return target.variant.empty() ? name
                                : fmt::format("{} [{}]", name, support::one_line(target.variant));
}

std::string describe(const ProbeRequest& request) {
  if (!request.runs()) {
    return "building " + describe(request.targets.front());
  }
  std::vector<std::string> names;
  for (const Target& target : request.targets) {
    if (std::ranges::count(names, describe(target)) == 0) {
      names.push_back(describe(target));
    }
  }
  if (request.profiles()) {
    return fmt::format("profiling {}", fmt::join(names, " and "));
  }
  return fmt::format("running {} ({})", fmt::join(names, ", "),
                     support::count_of(request.targets.size(), "run"));
}

}  // namespace culprit::state

#pragma once

#include <filesystem>
#include <vector>

#include "config/settings.h"

namespace culprit::build {

/// Keeps a run from the builders' checkouts, which hold whichever commit was built last. A script
/// or a program of an artifact may name them in any form, so they are moved aside, and what is
/// left in their place shows whether the run asked for it. Make one just before each run.
class CheckoutGuard {
 public:
  /// `builders` is the folder around all builders. One that is building is left alone.
  CheckoutGuard(const config::Settings& settings, const std::filesystem::path& builders);

  /// Throws model::InputError, with the cure, if the run of `artifact` has asked for a checkout.
  void check(const std::filesystem::path& artifact) const;

 private:
  std::vector<std::filesystem::path> hidden_;
};

/// Undoes a guard's work in one builder, whose lock the caller holds.
void restore_checkout(const std::filesystem::path& builder);

}  // namespace culprit::build

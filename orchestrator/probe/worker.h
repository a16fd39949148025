#pragma once

#include <filesystem>

namespace culprit::probe {

/// Carries out the probe in `folder` and publishes its results there. Returns 0 if it could.
int work_on_probe(const std::filesystem::path& folder);

}  // namespace culprit::probe

#pragma once

#include <filesystem>
#include <functional>

namespace culprit::probe {

/// The variable by which a worker and all that it starts can be recognised; it holds the probe's
/// folder.
inline constexpr auto probe_variable = "CULPRIT_PROBE";

/// Runs `work` in a child process and returns its exit code, or 128 plus the signal that ended it.
/// Nothing that it started is then left, daemons included. The work is cut short by SIGINT, SIGTERM
/// or SIGHUP and, if `tethered`, when standard input closes, as it does when the controller dies.
int supervise(const std::function<int()>& work, bool tethered);

/// Ends whatever is left of a probe whose supervisor was itself killed, and waits for one that is
/// still cleaning up.
void end_leftovers(const std::filesystem::path& probe_folder);

}  // namespace culprit::probe

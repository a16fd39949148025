#pragma once

#include <functional>
#include <string>
#include <vector>

#include "machine/machine.h"

namespace culprit::machine {

/// On the host `prepare` fills a folder. From a machine an archive comes back, and stays one:
/// nothing that a guest made is unpacked on the host.
enum class PreparedOn { Host, Machine };

using Preparer = std::function<vm::SessionResult(const RunRequest&, const vm::Session&)>;

/// Sets `prepared`, of the session and of each follower, from the cache. If that has nothing yet,
/// `run` gets a session that only prepares, so that the first measured run is like every other.
/// Returns its failure, if any.
vm::SessionResult prepare(const config::Machine& machine, const RunRequest& request,
                          vm::Session& session, PreparedOn place, const Preparer& run);

/// These change whenever one of the files does, and read no contents.
std::string fingerprint_of(const std::vector<vm::GuestFile>& files);
std::string image_fingerprint(const config::Machine& machine);

}  // namespace culprit::machine

#pragma once

#include <functional>
#include <string>
#include <vector>

// Processes that have left their parent and its process group, as daemons do.
namespace culprit::vm {

/// The processes whose file of this name in /proc satisfies `matches`.
std::vector<int> processes_with(const char* file,
                                const std::function<bool(const std::string&)>& matches);

/// From now on, a descendant of this process that loses its parent becomes a child of this one.
void adopt_orphans();

std::vector<int> own_children();

/// Kills and waits for every child but the `spared`, and so for all orphans that were adopted.
/// Returns those that outlive it: another user's, and any that the kernel holds for a minute.
std::vector<int> end_children(const std::vector<int>& spared = {});

}  // namespace culprit::vm

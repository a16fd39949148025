#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "vm/host/files.h"

// Locks by flock(2), which last as long as their descriptor.
namespace culprit::vm {

enum class LockMode { Shared, Exclusive };

/// Called once, and only if the lock cannot be had at once. It gets the ids of those holders that
/// are processes of this host.
using OnLockWait = std::function<void(const std::vector<int>& holders)>;

/// Throws std::system_error where the file system has no locks.
void wait_for_lock(const Descriptor& file, LockMode mode, const OnLockWait& on_wait = {});

/// Creates the file and its folders if need be, and waits for an exclusive lock on it.
Descriptor lock_file(const std::filesystem::path& file, const OnLockWait& on_wait = {});

}  // namespace culprit::vm

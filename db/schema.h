#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "db/sqlite.h"

namespace culprit::db {

/// The SQL that takes a database from version N to N + 1, by N.
std::vector<std::string_view> migrations();

enum class Access { Read, Write };

/// The part of a migration that SQL cannot do. It gets the version that the file had, and runs
/// after all steps, in their transaction.
using Completion = std::function<void(const Connection&, std::size_t version)>;

/// To write, it creates a missing file, and brings an older one to the last version after copying
/// it to FILE.vN. To read, it needs no write permission, and migrates a copy in memory. Throws
/// Unusable, having changed nothing.
Connection open_database(const std::filesystem::path& file, Access access,
                         const std::vector<std::string_view>& steps = migrations(),
                         const Completion& complete = {});

}  // namespace culprit::db

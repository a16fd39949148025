#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "db/sqlite.h"

namespace culprit::db {

/// The SQL that takes a database from version N to N + 1, by N.
std::vector<std::string_view> migrations();

/// Opens the database, creating it if it is missing, and brings it to the last version, keeping a
/// copy of an older one as FILE.vN. Throws Unusable, having changed nothing.
Connection open_database(const std::filesystem::path& file,
                         const std::vector<std::string_view>& steps = migrations());

}  // namespace culprit::db

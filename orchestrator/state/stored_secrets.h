#pragma once

#include <filesystem>
#include <string>

#include "config/secrets.h"
#include "db/sqlite.h"

namespace culprit::state {

/// For each string in a JSON text.
std::string json_without_secrets(const std::string& json, const config::Secrets& secrets);

/// Rewrites a log that holds any. It need not exist.
void hide_secrets_in(const std::filesystem::path& log, const config::Secrets& secrets);

/// The part of the migration to format 3 that SQL cannot do. Returns whether it found any.
bool remove_stored_secrets(const db::Connection& database);

}  // namespace culprit::state

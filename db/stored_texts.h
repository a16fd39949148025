#pragma once

#include <functional>
#include <string>

#include "db/sqlite.h"

namespace culprit::db {

/// The kinds of text in which a database may hold what a user configured.
enum class Texts {
  Facts,  ///< JSON, keyed by their recipe or series.
  Configs,
  Output,  ///< Keyed by its series.
  Messages,
  Json,
  Reports,  ///< CBOR.
};

/// Replaces each text by what `rewrite` makes of it and its key. Returns whether any changed.
bool rewrite_texts(
    const Connection& database, Texts kind,
    const std::function<std::string(const std::string& text, const std::string& key)>& rewrite);

}  // namespace culprit::db

#pragma once

#include <optional>
#include <string>

#include "state/project.h"
#include "state/state.h"

// What a user names on the command line: a revision, or a ready-made artifact.
namespace culprit::state {

/// The digest of the artifact that `name` is a path or the id of; nothing if it is to be taken for
/// a revision. A revision wins over a file of the same name, which "./NAME" then reaches. A path's
/// artifact is taken into the cache. Throws model::InputError.
std::optional<std::string> ready_made_named(const State& state, const config::Settings& settings,
                                            const std::function<void()>& resolve_revision,
                                            const std::string& name);

Target target_named(const State& state, const Project& project, const std::string& name,
                    const std::string& variant);

/// Of one that has been run, by the id that culprit printed for it.
std::optional<std::string> ready_made_with_id(const State& state, const std::string& name);
bool is_plainly_a_path(const std::string& name);

}  // namespace culprit::state

#pragma once

#include <git2.h>

namespace culprit::history {

/// Makes `repository` give each commit the parents that git gives it, after `git replace` and
/// info/grafts. A replacement that changes files is a model::InputError where it is met, since
/// builds are stored under the commit's hash.
void follow_replacements(git_repository* repository);

}  // namespace culprit::history

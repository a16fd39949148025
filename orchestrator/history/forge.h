#pragma once

#include <string>

namespace culprit::history {

/// The web page of a commit, with "{commit}" for its hash, on the forge that serves the remote
/// `url`. Empty for a forge that is not known. A user name or token in `url` is left out.
std::string forge_commit_url(const std::string& url);

}  // namespace culprit::history

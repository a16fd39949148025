#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "model/commit.h"
#include "model/errors.h"

// A private bare copy of a repository that is remote, or that others rewrite.
namespace culprit::history {

/// A source that was fetched before cannot be fetched now.
class SourceUnreachable : public model::HostError {
 public:
  using model::HostError::HostError;
};

/// Whether git would take `repo` for a URL, the form "host:path" included.
bool is_url(const std::string& repo);

/// Creates or updates the mirror of `source`, a URL or a path, in `folder`, which Repository::open
/// then accepts. No commit that it ever fetched is lost, whatever is force-pushed or deleted.
/// Throws model::InputError if the first fetch fails, SourceUnreachable if a later one does, and
/// model::HostError if the source takes longer than `patience` over an answer.
void update_mirror(const std::string& source, const std::filesystem::path& folder,
                   std::optional<std::chrono::milliseconds> patience = {});

/// update_mirror(), then the tip of `branch`, or of the source's HEAD if that is empty.
model::CommitId fetch_branch(const std::string& source, const std::filesystem::path& folder,
                             const std::string& branch,
                             std::optional<std::chrono::milliseconds> patience = {});

}  // namespace culprit::history

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "history/checkout.h"
#include "model/commit.h"

namespace culprit::history {

/// Stores the tree of `commit` with `amendments` applied in the private repository of `checkout`,
/// touching no working file, and returns a hash that names it. Throws CheckoutConflict.
std::string amended_tree(const std::filesystem::path& checkout, const model::CommitId& commit,
                         const std::vector<Amendment>& amendments);

}  // namespace culprit::history

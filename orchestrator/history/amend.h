#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "history/checkout.h"
#include "model/commit.h"

namespace culprit::history {

struct AmendedTree {
  std::string id;
  std::vector<std::string> warnings;  ///< Of patches that did not apply as written.
};

/// Stores the tree of `commit` with `amendments` applied in the private repository of `checkout`,
/// touching no working file. Throws CheckoutConflict.
AmendedTree amended_tree(const std::filesystem::path& checkout, const model::CommitId& commit,
                         const std::vector<Amendment>& amendments);

}  // namespace culprit::history

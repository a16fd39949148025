#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "state/session.h"

namespace culprit::compare {

/// A column of a comparison: a revision or a ready-made artifact, in one variant.
struct Column {
  std::string name;  ///< As the user typed it.
  std::string label;
  state::Target target;
};

/// What a comparison measures.
struct Layout {
  /// Variant by variant, and within each in the order of the command line.
  std::vector<Column> columns;
  std::size_t subjects = 0;  ///< How many columns each variant has.
  std::vector<std::string> workloads;
};

/// Resolves revisions and takes ready-made artifacts into the cache. No `variants` or no
/// `workloads` means all that the config has; an empty variant is the config without any. Throws
/// model::InputError.
Layout lay_out_columns(state::Session& session, const std::vector<std::string>& names,
                       std::vector<std::string> variants,
                       const std::vector<std::string>& workloads);

/// Equal for columns whose runs of this workload cannot be told apart.
std::string identity_of(state::Session& session, const Column& entry, const std::string& workload);

}  // namespace culprit::compare

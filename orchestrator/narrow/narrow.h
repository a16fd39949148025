#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bisect/proofs.h"
#include "model/comparison.h"
#include "narrow/meter.h"

// What `culprit narrow` does. Both functions store what they find, also when they stop unfinished.
namespace culprit::narrow {

struct NarrowedStep {
  model::Narrowing narrowing;
  std::filesystem::path patch;  ///< Of the hunks that were found; empty if those are all.
};

NarrowedStep narrow_step(const control::Budget& budget, const bisect::MeasuredStep& step,
                         model::Step::Kind kind);

struct VariantQuestion {
  std::string revision;
  std::vector<std::string> variants;  ///< Two; an empty name is the config without any.
  std::vector<std::string> workloads;
  std::string metric;  ///< Empty for the one that differs most.
};

/// Compares the two variants, or finds that comparison finished, and adds the narrowing to it.
/// Throws model::InputError if they do not differ.
model::Comparison narrow_variants(const control::Budget& budget, const VariantQuestion& question,
                                  std::vector<std::string>& progress);

}  // namespace culprit::narrow

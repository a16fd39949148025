#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/narrowing.h"

namespace culprit::model {

/// What `culprit verify --layout` found.
struct LayoutCheck {
  enum class Verdict { Unknown, Survives, Partly, Layout };
  /// Of the step, for a layout to show it.
  static constexpr double least_shown = 0.5;

  struct Trial {
    std::string layout;  ///< Such as "16 bytes of padding".
    Share share;
  };
  bool finished = false;
  std::string problem;  ///< Why nothing was tried.
  std::vector<Trial> trials;

  /// How many layouts show the step, of how many that gave a figure.
  std::pair<std::size_t, std::size_t> shown_and_tested() const;
  Verdict verdict() const;
};

}  // namespace culprit::model

#pragma once

#include "search/infer/analysis.h"

namespace culprit::search {

/// The measured commits that contain the same steps of a metric, and so should measure alike.
struct Level {
  enum class Shape {
    Stair,  ///< It lies between two steps that go the same way.
    End,    ///< It has steps on one side only.
    Peak,   ///< A step leads to it and another back, as a few odd builds would make it look.
  };
  std::vector<Subject> subjects;
  Shape shape = Shape::End;
};

/// As it bears on a step of `size`: far smaller ones do not divide a level.
Level level_of(const Analysis& analysis, const Node& node, double size);

}  // namespace culprit::search

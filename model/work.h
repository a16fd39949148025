#pragma once

#include <array>

namespace culprit::model {

/// What can be asked of a worker, about one or more things that can be built.
enum class Work {
  Build,       ///< The first, as quickly as may be.
  CleanBuild,  ///< The first, in an emptied tree.
  FreshBuild,  ///< The first, in an emptied tree and with every cache off.
  /// One more build on the way from one of two to the other and back, in one tree and with every
  /// cache off. Where that can show nothing, a fresh build of the first.
  RoundTrip,
  Profile,  ///< Both of two, for hints on where to look between them.
  Run,      ///< All, in their order and on one host.
};
constexpr auto names_of(Work /*tag*/) {
  return std::array{"build", "clean", "fresh", "round trip", "profile", "run"};
}

}  // namespace culprit::model

#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "build/kconfig.h"
#include "config/mixed_variant.h"
#include "narrow/change.h"

namespace culprit::narrow {

/// What two variants of one commit differ in: keys of the config, boot arguments and, for Linux,
/// the options of the kernels as they were built. Both must be in the artifact cache.
class VariantChange : public Change {
 public:
  VariantChange(state::Session& session, state::Target before, state::Target after);

 private:
  /// A boot argument's name, with the words that set it.
  using Arguments = std::vector<std::pair<std::string, std::string>>;

  static Arguments arguments_in(const std::string& line);
  void add_arguments();
  void add_options();
  std::string arguments_with(const std::set<std::string>& from_second) const;
  void mix_options(const std::set<std::string>& from_second, config::Mixture& mixture) const;
  state::Target mix(const Selection& selection) const override;

  state::Session& session_;
  config::VariantPair pair_;
  std::vector<config::Key> keys_;  ///< The first parts. Those of the next two lists follow.
  std::vector<std::string> arguments_;
  std::vector<std::string> options_;
  std::array<Arguments, 2> lines_;
  std::array<build::Kconfig, 2> configs_;
};

}  // namespace culprit::narrow

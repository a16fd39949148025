#pragma once

#include <map>
#include <string>

#include "build/builder.h"
#include "build/toolchain.h"

namespace culprit::build {

/// ccache and sccache during one build, whether a recipe calls them or the user's own command.
class CompilerCache {
 public:
  /// With `by_recipe`, culprit chooses ccache's folder and settings.
  CompilerCache(const Builder& builder, const Toolchain& toolchain, bool by_recipe, bool allowed);
  CompilerCache(const CompilerCache&) = delete;
  CompilerCache& operator=(const CompilerCache&) = delete;
  ~CompilerCache();

  /// Whether the recipe is to put ccache before its compilers. It does so even while the cache is
  /// off, since make would take other commands for a reason to compile everything again.
  bool wraps_compilers() const { return wraps_compilers_; }
  const std::map<std::string, std::string>& environment() const { return environment_; }
  /// So far.
  bool may_have_served() const;

 private:
  std::filesystem::path log_;
  bool wraps_compilers_;
  bool allows_sccache_;
  std::map<std::string, std::string> environment_;
};

}  // namespace culprit::build

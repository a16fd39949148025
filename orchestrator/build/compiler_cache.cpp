#include "build/compiler_cache.h"

#include <cstdlib>

namespace culprit::build {

CompilerCache::CompilerCache(const Builder& builder, const Toolchain& toolchain, bool by_recipe,
                             bool allowed)
    : log_(builder.compiler_cache_log()),
      wraps_compilers_(by_recipe && toolchain.find("ccache")),
      allows_sccache_(allowed && !by_recipe && toolchain.find("sccache")) {
  std::filesystem::remove(log_);
  if (!allowed) {
    environment_ = {{"CCACHE_DISABLE", "1"}, {"SCCACHE_RECACHE", "1"}};
    return;
  }
  // Every version of ccache writes a log, which so tells whether it ran at all.
  environment_["CCACHE_LOGFILE"] = log_;
  if (wraps_compilers_) {
    const char* chosen = std::getenv("CCACHE_DIR");
    // By default ccache distrusts headers that were just written, as all of a checkout's are, and
    // reads again those whose size and times are unchanged. Its depend mode is blind to .incbin.
    environment_.insert(
        {{"CCACHE_DIR", chosen != nullptr ? chosen : builder.compiler_cache().string()},
         {"CCACHE_SLOPPINESS", "file_stat_matches,include_file_ctime,include_file_mtime"},
         {"CCACHE_NOHASHDIR", "1"},
         {"CCACHE_NODEPEND", "1"}});
  }
}

CompilerCache::~CompilerCache() {
  std::error_code vanished;
  std::filesystem::remove(log_, vanished);
}

bool CompilerCache::may_have_served() const {
  return allows_sccache_ || std::filesystem::exists(log_);
}

}  // namespace culprit::build

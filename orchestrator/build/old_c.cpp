#include "build/old_c.h"

namespace culprit::build {
namespace {

std::string option_needed_for(const Toolchain& toolchain, const std::string& compiler,
                              const std::string& option, const std::string& source) {
  const bool helps =
      !toolchain.accepts(compiler, "", source) && toolchain.accepts(compiler, option, source);
  return helps ? ' ' + option : "";
}

}  // namespace

std::string standard_option(const Toolchain& toolchain, const std::string& compiler) {
  return option_needed_for(toolchain, compiler, "-std=gnu11", "typedef _Bool bool;");
}

std::string options_for_old_programs(const Toolchain& toolchain, const std::string& compiler) {
  return standard_option(toolchain, compiler) +
         option_needed_for(toolchain, compiler, "-fpermissive", "f() { return g(); }");
}

}  // namespace culprit::build

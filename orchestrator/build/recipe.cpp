#include "build/recipe.h"

#include <utility>

namespace culprit::build {

std::unique_ptr<Recipe> recipe_for(const config::Settings& settings, const config::Build& build) {
  switch (build.system.value_or(vm::Os::Other)) {
    case vm::Os::Linux:
      return linux_recipe(settings, build);
    case vm::Os::NetBsd:
      return netbsd_recipe(settings, build);
    case vm::Os::FreeBsd:
      return freebsd_recipe(settings, build);
    case vm::Os::Other:
      break;
  }
  return command_recipe(settings, build);
}

history::Amendment edit(std::string file, std::string from, std::string to, std::string unless) {
  return {.kind = history::Amendment::Kind::Edit,
          .file = std::move(file),
          .from = std::move(from),
          .to = std::move(to),
          .unless = std::move(unless)};
}

}  // namespace culprit::build

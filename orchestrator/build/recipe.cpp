#include "build/recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/digest.h"

namespace culprit::build {

void Recipe::add_own_settings(model::Facts& facts, std::string text,
                              std::initializer_list<std::string_view> as_first_stored) const {
  for (const history::Amendment& each : edits()) {
    text += fmt::format("\n{} {} {} {}", each.file, each.from, each.to, each.unless);
  }
  const std::string digest = support::digest_of_bytes(text);
  if (std::ranges::count(as_first_stored, digest) == 0) {
    facts["culprit's own settings"] = digest;
  }
}

history::Amendment edit(std::string file, std::string from, std::string to, std::string unless) {
  return {.kind = history::Amendment::Kind::Edit,
          .file = std::move(file),
          .from = std::move(from),
          .to = std::move(to),
          .unless = std::move(unless)};
}

}  // namespace culprit::build

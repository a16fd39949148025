// What a repository holds, and what its builds print.

#include <array>
#include <variant>

#include "build/diagnosis.h"
#include "build/kconfig.h"
#include "build/linux/records.h"
#include "history/dates.h"
#include "history/forge.h"
#include "history/globs.h"
#include "model/errors.h"
#include "support/text.h"
#include "targets.h"

namespace culprit::fuzz {

void text(std::string_view input) {
  const std::string valid = support::valid_utf8(input);
  require(support::valid_utf8(valid) == valid, "valid text is left alone");
  const std::string safe = support::printable(input);
  require(support::valid_utf8(safe) == safe && support::printable(safe) == safe,
          "printable text is valid, and is left alone");
  for (const char* danger : {"\x1b", "\r", "\b", "\x7f", "\xc2\x9b"}) {
    require(safe.find(danger) == std::string::npos, "printable text has no control character");
  }
  require(support::one_line(input).find('\n') == std::string::npos, "one line has no newline");
}

void dates_and_urls(std::string_view input) {
  const std::string typed(input);
  const std::string page = history::forge_commit_url(typed);
  require(page.empty() || (page.starts_with("http") && page.find("{commit}") != std::string::npos),
          "a commit's page is a web address with a place for the hash");
  try {
    if (const auto time = history::parse_date(typed)) {
      require(!support::format_time(*time).empty(), "a date can be shown");
    }
  } catch (const model::InputError& error) {
    require(*error.what() != '\0', "a refusal has a message");
  }
}

void globs(std::string_view input) {
  const std::string glob = take_line(input);
  const std::string path(input);
  try {
    const history::Globs one({glob}, "source.paths");
    require(path.empty() || !one.match(path) || one.match(path + "/file"),
            "a folder stands for what is in it");
  } catch (const model::InputError& error) {
    require(std::string_view(error.what()).find("source.paths") != std::string_view::npos,
            "a refusal names the setting");
  }
}

void build_output(std::string_view input) {
  const std::string reason = build::diagnose("make", {.code = 2}, input).reason;
  require(reason == support::printable(reason), "a reason is safe to print");

  const std::array<history::TrackedFile, 2> files{{{"arch/entry.S", ""}, {"mm/slab.c", ""}}};
  const std::string functions = build::function_sources(std::string(input), files);
  require(functions.empty() || functions.ends_with(" arch/entry.S\n") ||
              functions.ends_with(" mm/slab.c\n"),
          "functions are placed in tracked files");
}

void kconfig(std::string_view input) {
  const std::string written = build::Kconfig::parse(input).text();
  require(build::Kconfig::parse(written).text() == written, "a written config reads back the same");
}

}  // namespace culprit::fuzz

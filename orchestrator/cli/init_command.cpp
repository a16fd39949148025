#include <fmt/format.h>

#include <memory>
#include <system_error>

#include "cli/commands.h"
#include "cli/output.h"
#include "config/starter.h"
#include "history/overview.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

std::filesystem::path repository_at_hand(const std::filesystem::path& named) {
  std::error_code unreadable;
  const auto found = std::filesystem::exists(named, unreadable)
                         ? history::enclosing_repository(named)
                         : std::nullopt;
  if (!found) {
    throw model::InputError(fmt::format(
        "{} is not in a git repository; name the folder of one, as in `culprit init ../linux`",
        named == "." ? "this folder" : named.string()));
  }
  return *found;
}

/// As source.repo.
std::string path_from_config(const std::filesystem::path& repository,
                             const std::filesystem::path& config) {
  const std::string path =
      std::filesystem::proximate(repository, std::filesystem::absolute(config).parent_path());
  if (support::valid_utf8(path) != path) {
    throw model::InputError(fmt::format(
        "a config cannot hold the path {}, which is not UTF-8; rename that folder", path));
  }
  // Or "a:b" would be read as a URL, and "~a" as a home folder.
  return path.starts_with('~') || path.find(':') != std::string::npos ? "./" + path : path;
}

void write_first_config(const std::filesystem::path& file, const std::filesystem::path& named) {
  const std::filesystem::path folder = repository_at_hand(named);
  const history::Overview overview = history::overview_of(history::Repository::open(folder));
  const bool branch_is_text = support::printable(overview.branch) == overview.branch;
  const config::Starter starter =
      config::starter_for(path_from_config(folder, file), overview.files, overview.range,
                          branch_is_text ? overview.branch : "", overview.cmake_lists);
  create_config(file, starter.text);
  write_result(support::printable(fmt::format(
      "Wrote {} for {}, {}.\nEdit it, then try it with `culprit doctor`.\n", file.string(),
      starter.kind,
      overview.range.empty() ? "without a range" : "with the range " + overview.range)));
}

}  // namespace

Action define_init(CLI::App& command) {
  const auto repository = std::make_shared<std::string>(".");
  command.description("Write a short config for a repository; an existing one is never replaced");
  command.add_option("repository", *repository, "Its folder (default: the one that you are in)")
      ->type_name("FOLDER");
  return [repository](const Common& common) {
    write_first_config(common.config, *repository);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli

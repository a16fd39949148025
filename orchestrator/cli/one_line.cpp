#include "cli/one_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <sstream>

#include "cli/output.h"
#include "config/starter.h"
#include "history/overview.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::cli {
namespace {

namespace fs = std::filesystem;

/// Not in the clone, where a build would find the working tree's files in the folders above it.
std::optional<fs::path> folder_for(const fs::path& clone) {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state == nullptr && home == nullptr) {
    return std::nullopt;
  }
  return (state != nullptr ? fs::path(state) : fs::path(home) / ".local/state") / "culprit" /
         fmt::format("{:.12}", support::digest_of_bytes(clone.string()));
}

/// The command as it is run in a checkout of any commit.
class CheckoutCommand {
 public:
  CheckoutCommand(const fs::path& clone, const std::vector<std::string>& words, bool has_build)
      : clone_(clone),
        repository_(history::Repository::open(clone)),
        has_build_(has_build),
        inside_(fs::current_path().lexically_relative(clone)) {
    std::error_code unreadable;
    if (words.size() == 1 && !fs::exists(words[0], unreadable) &&
        words[0].find_first_of(" ;|&<>") != std::string::npos) {
      std::istringstream parts(line = words[0]);
      for (std::string part; parts >> part;) {
        as_in_checkout(part);
      }
    } else {
      for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + vm::shell_quote(as_in_checkout(word));
      }
    }
    line =
        (inside_ == "." ? "" : fmt::format("cd {}\n", vm::shell_quote("./" + inside_.string()))) +
        line + '\n';
  }

  std::string line;
  std::string copies;  ///< A script that brings in the untracked files that it names.

 private:
  std::string as_in_checkout(const std::string& word) {
    std::error_code unreadable;
    if (word.starts_with('/') || !fs::exists(word, unreadable)) {
      return word;
    }
    const fs::path path = (inside_ / word).lexically_normal();
    if (*path.begin() == "..") {
      return fs::absolute(word).lexically_normal();
    }
    // What the build makes must never be taken from the working tree.
    const bool is_input =
        fs::is_regular_file(word) && !(has_build_ && vm::read_file(word, 4) == "\177ELF");
    if (is_input && !repository_.file_at(repository_.resolve("HEAD"), path)) {
      copies += fmt::format("[ -e {0} ] || install -D {1} {0} # {2:.12}\n",
                            vm::shell_quote("./" + path.string()), vm::shell_quote(clone_ / path),
                            support::digest_of_path(word));
    }
    return word;
  }

  fs::path clone_;
  history::Repository repository_;
  bool has_build_;
  fs::path inside_;
};

std::string sections_for(const CheckoutCommand& command, const OneLineOptions& options) {
  const std::string build = options.build.empty() ? "" : fmt::format("(\n{}\n)\n", options.build);
  const std::string incremental = options.incremental ? "incremental = true\n" : "";
  if (options.metrics.empty()) {
    return fmt::format(
        "[build]\n{}{}test = {}\n", incremental,
        build.empty() ? "" : fmt::format("command = {}\n", config::toml_string(options.build)),
        config::toml_string(command.copies + command.line));
  }
  // Logs and caches differ from build to build, and then a step takes more builds to confirm.
  const std::string deliver =
      "tar -cf - --exclude=.git --exclude='CMake*.log' --exclude='CMake*Log.yaml' "
      "--exclude='.ninja_*' \\\n"
      "  --exclude=config.log --exclude=autom4te.cache --exclude=meson-logs . | tar -xf - -C "
      "\"$CULPRIT_OUT\"\n";
  std::string text = fmt::format(
      "[build]\n{}command = {}\n\n[machine]\nkind = \"host\"\n\n[workload]\ncommand = {}\n",
      incremental, config::toml_string(build + command.copies + deliver),
      config::toml_string("cd \"$CULPRIT_OUT\"\n" + command.line));
  for (const std::string& metric : options.metrics) {
    text += fmt::format("\n[[metric]]\nname = \"{}\"\n", metric == "time" ? "real" : metric);
  }
  return text;
}

}  // namespace

void add_one_line_options(CLI::App& command, OneLineOptions& options) {
  constexpr auto group = "With -- COMMAND... at the end, which needs no config";
  command.add_option("--build", options.build, "Run this first, in each commit's checkout")
      ->type_name("SCRIPT")
      ->group(group);
  command
      .add_option("--metric", options.metrics,
                  "Measure the command; may be repeated. Without this, it passes or fails as for "
                  "`git bisect run`")
      ->transform(CLI::IsMember({"time", "real", "user", "sys", "instructions", "peak_memory"},
                                CLI::ignore_case))
      ->group(group);
  command.add_flag("--incremental", options.incremental, "Go on from the files of the last build")
      ->group(group);
  command
      .add_option("--write-config", options.config_to_write,
                  "Only write the config that all this stands for")
      ->type_name("FILE")
      ->group(group);
}

std::optional<Common> with_one_line_config(Common common, const OneLineOptions& options,
                                           const std::string& range) {
  if (common.command.empty()) {
    if (!options.build.empty() || !options.metrics.empty() || options.incremental ||
        !options.config_to_write.empty()) {
      throw model::InputError(
          "--build, --metric, --incremental and --write-config need a command at the end, as in "
          "`-- ./test.sh`");
    }
    return common;
  }
  const auto clone = history::enclosing_repository(".");
  if (common.names_config || !clone) {
    throw model::InputError(
        clone ? "a command after -- takes the place of a config. Leave out --config"
              : "this folder is not in a git repository. Go into the clone that is to be searched");
  }
  const std::string sections =
      sections_for({*clone, common.command, !options.build.empty()}, options);
  const std::string text = fmt::format(
      "[source]\nrepo = {}\n{}\n{}", config::toml_string(clone->string()),
      range.empty() ? "" : fmt::format("range = {}\n", config::toml_string(range)), sections);
  if (support::valid_utf8(text) != text) {
    throw model::InputError(
        "the command or the clone's path is not UTF-8, which a config needs. Put the command in a "
        "script");
  }
  if (!options.config_to_write.empty()) {
    create_config(options.config_to_write, text);
    write_result(fmt::format("Wrote {}.\n", support::one_line(options.config_to_write.string())));
    return std::nullopt;
  }
  const auto folder =
      common.state_dir.empty() ? folder_for(*clone) : fs::absolute(common.state_dir);
  if (!folder) {
    throw model::InputError(
        "there is no home folder to keep the search in. Name one with --state-dir");
  }
  common.config = *folder / fmt::format("{:.12}.toml", support::digest_of_bytes(sections));
  fs::create_directories(*folder);
  vm::publish_file(common.config, text);
  vm::publish_file(*folder / "latest", common.config.filename().string());
  spdlog::info("the config and the builds are kept in {}", support::one_line(folder->string()));
  return common;
}

std::optional<fs::path> last_one_line_config() {
  const auto clone = history::enclosing_repository(".");
  const auto folder = clone ? folder_for(*clone) : std::nullopt;
  std::error_code unreadable;
  return folder && fs::exists(*folder / "latest", unreadable)
             ? std::optional(*folder / vm::read_file(*folder / "latest"))
             : std::nullopt;
}

}  // namespace culprit::cli

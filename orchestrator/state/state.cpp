#include "state/state.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "model/errors.h"
#include "state/stored_secrets.h"
#include "vm/host/files.h"

namespace culprit::state {
namespace {

namespace fs = std::filesystem;

void create_state_folder(const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw model::InputError(fmt::format(
        "{} is a file, and the state needs a folder. Move it, or name another --state-dir",
        folder.string()));
  }
  // The state often lies inside the very repository that is searched.
  if (fs::create_directories(folder)) {
    vm::write_file(folder / ".gitignore", "*\n");
  }
}

db::Store open_store(const Folders& folders, db::Access access) {
  if (access == db::Access::Read && !fs::exists(folders.database())) {
    throw model::InputError(
        fmt::format("nothing has been measured in {} yet. Start with `culprit run`, or name "
                    "another --state-dir",
                    folders.state.string()));
  }
  try {
    return db::Store(
        folders.database(), access, [&](const db::Connection& database, std::size_t version) {
          if (version < 3 && remove_stored_secrets(database) && access == db::Access::Write) {
            spdlog::warn(
                "warning: values of env, passwords and credentials in URLs are now kept out of "
                "{0}. Its "
                "backup, {0}.v{1}, still has them, as may older logs and reports",
                folders.database().string(), version);
          }
        });
  } catch (const db::Unusable& problem) {
    throw model::InputError(problem.what());
  }
}

}  // namespace

State::State(const fs::path& folder, const config::Executor& executor,
             std::optional<StateLock> lock, db::Access access)
    : folders_{.state = fs::absolute(folder).lexically_normal()},
      lock_(std::move(lock)),
      store_(open_store(folders_, access)) {
  const bool local = executor.kind == config::ExecutorKind::Local;
  folders_.work = local ? folders_.state : executor.shared_dir / ("culprit-" + store_.id());
}

State State::to_read(const fs::path& folder, const config::Executor& executor) {
  return {folder, executor, std::nullopt, db::Access::Read};
}

State State::to_edit(const fs::path& folder, const config::Executor& executor) {
  create_state_folder(folder);
  return {folder, executor, std::nullopt, db::Access::Write};
}

State State::to_measure(const fs::path& folder, const config::Executor& executor) {
  create_state_folder(folder);
  return {folder, executor, StateLock(Folders{.state = fs::absolute(folder)}.lock()),
          db::Access::Write};
}

std::optional<int> State::other_process() const {
  return lock_ ? std::nullopt : StateLock::holder(folders_.lock());
}

std::string State::name_of_config(const fs::path& file) const {
  const fs::path whole = fs::absolute(file);
  return fs::relative(whole.parent_path(), folders_.state) / whole.filename();
}

fs::path State::config_named(const std::string& name) const {
  return (fs::canonical(folders_.state) / name).lexically_normal();
}

std::vector<std::string> State::options_for(const fs::path& config) const {
  std::vector<std::string> words;
  const fs::path file =
      (fs::proximate(fs::absolute(config).parent_path()) / config.filename()).lexically_normal();
  if (file != "culprit.toml") {
    words.insert(words.end(), {"--config", file});
  }
  if (std::error_code absent; !fs::equivalent(default_folder(config), folders_.state, absent)) {
    words.insert(words.end(), {"--state-dir", fs::proximate(folders_.state)});
  }
  return words;
}

fs::path default_folder(const fs::path& config) {
  return fs::absolute(config).parent_path() / ".culprit";
}

}  // namespace culprit::state

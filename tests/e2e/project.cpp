#include "e2e/project.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <stdexcept>
#include <thread>

#include "db/sqlite.h"

namespace culprit::e2e {

// Every test also shows that such a path stays text.
Project::Project() : home_(folder_.path() / "my work, it's"), repo(home_ / "repo") {}

void Project::make_history(std::size_t last, const std::map<std::size_t, Files>& changes) {
  std::vector<Files> all(last + 1);
  all[0]["cost"] = "100\n";
  for (std::size_t i = 0; i <= last; ++i) {
    all[i]["notes"] = std::to_string(i);
    for (const auto& [name, text] : changes.contains(i) ? changes.at(i) : Files()) {
      all[i][name] = text;
    }
  }
  commits = repo.commit_each(all);
  repo.git({"tag", "old", commits.front()});
  repo.git({"tag", "new", commits.back()});
}

std::string Project::config_text() const {
  return fmt::format(
      "[source]\nrepo = \"repo\"\n{}\n[build]\n{}\n{}\n[machine]\n{}\n"
      "[workload]\ncommand = '''\n{}\n'''\n{}\n{}\n[search]\n{}\n{}\n",
      config.source,
      config.build_command.empty() ? "" : "command = '''\n" + config.build_command + "\n'''",
      config.build, config.machine, config.workload_command, config.workload, config.metrics,
      config.search, config.more);
}

vm::Command Project::command(const Words& arguments) const {
  vm::publish_file(home_ / "culprit.toml", config_text());
  // Locks of its own, so that tests in parallel do not wait for each other.
  vm::Command command{.arguments = {CULPRIT_PROGRAM},
                      .folder = home_,
                      .env = {{"CULPRIT_LOCK_DIR", folder_.path()}, {"PROJECT", home_}}};
  command.env.insert(exported.begin(), exported.end());
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

vm::Output Project::culprit(const Words& arguments) const {
  return vm::run(command(arguments), {.timeout = std::chrono::minutes(9)});
}

vm::Process Project::start(const Words& arguments) const {
  const auto log = vm::Descriptor::open(home_ / "background.log", O_WRONLY | O_CREAT | O_APPEND);
  return vm::Process(command(arguments), {.out = log.number(), .err = log.number()});
}

nlohmann::json Project::search(const Words& options) const {
  Words arguments{"run", "old..new", "--format", "json"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const vm::Output output = culprit(arguments);
  if (!output.exit.ok()) {
    throw std::runtime_error("culprit run " + vm::describe(output.exit) + ":\n" + output.err);
  }
  return nlohmann::json::parse(output.out);
}

nlohmann::json Project::report() const {
  const vm::Output output = culprit({"report", "--format", "json"});
  if (!output.exit.ok()) {
    throw std::runtime_error("culprit report " + vm::describe(output.exit) + ":\n" + output.err);
  }
  return nlohmann::json::parse(output.out);
}

std::int64_t Project::sql(const std::string& query) const {
  return db::Connection(home_ / ".culprit/culprit.db", db::Connection::Mode::ReadOnly)
      .integer(query);
}

Words Project::workers_left() const {
  Words found;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    try {
      if (vm::read_file(process.path() / "environ")
              .find("CULPRIT_PROBE=" + folder_.path().string()) != std::string::npos) {
        found.push_back(vm::read_file(process.path() / "cmdline"));
      }
    } catch (const std::system_error&) {
      continue;  // Not a process, or no longer.
    }
  }
  return found;
}

Words culprits_in(const nlohmann::json& report) {
  Words hashes;
  for (const auto& step : report.at("steps")) {
    hashes.push_back(step.at("after"));
  }
  return hashes;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

::testing::AssertionResult refused(const vm::Output& output, const std::string& text) {
  if (output.exit.code == 2 && output.out.empty() && output.err.find(text) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "it " << vm::describe(output.exit) << ":\n"
                                       << output.out << output.err;
}

}  // namespace culprit::e2e

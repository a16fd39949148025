#include "build/job.h"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "history/git_program.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::build {

Job::Job(const Request& request, const Builder& builder, const history::Checkout& checkout,
         bool clean)
    : request_(&request),
      builder_(&builder),
      checkout_(&checkout),
      clean_(clean),
      deadline_(std::chrono::steady_clock::now() + request.build.timeout) {}

unsigned Job::parallelism() const {
  cpu_set_t allowed{};
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return request_->build.jobs.value_or(static_cast<unsigned>(cpus));
}

std::string Job::run(std::string_view what, vm::Command command) const {
  constexpr std::size_t log_limit = std::size_t{4} << 20U;
  if (command.folder.empty()) {
    command.folder = builder_->tree();
  }
  command.env.insert({{"CULPRIT_COMMIT", request_->commit.hex()},
                      {"CULPRIT_OUT", builder_->out()},
                      {"CULPRIT_WORK", builder_->work()},
                      {"CULPRIT_CLEAN", clean_ ? "1" : "0"},
                      {"CULPRIT_JOBS", std::to_string(parallelism())},
                      {"PWD", command.folder},
                      // diagnose() reads the system's error messages in English.
                      {"LC_MESSAGES", "C"},
                      {"LANGUAGE", "C"}});
  for (const auto& [name, value] : request_->build.env) {
    command.env[name] = value;
  }
  const std::vector<std::string>& git_variables = history::repository_variables();
  command.unset_env.insert(command.unset_env.end(), git_variables.begin(), git_variables.end());
  std::erase_if(command.unset_env, [&](const auto& name) { return command.env.contains(name); });

  std::string heading = "$";
  for (const std::string& argument : command.arguments) {
    heading += ' ' + vm::shell_quote(argument);
  }
  vm::Descriptor::open(request_->log, O_WRONLY | O_APPEND | O_CREAT).write(heading + '\n');
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
  vm::Output output = vm::run(command, {.timeout = std::max(left, std::chrono::milliseconds(1)),
                                        .limit = log_limit,
                                        .log = request_->log});
  if (!output.exit.ok()) {
    throw Stopped(diagnose(what, output));
  }
  return std::move(output.out);
}

void Job::deliver(const std::filesystem::path& file, const std::string& name) const {
  if (!std::filesystem::is_regular_file(file)) {
    throw Stopped(model::Failure{.reason = "the build ended without making " + file.string()});
  }
  std::filesystem::copy_file(file, builder_->out() / name,
                             std::filesystem::copy_options::overwrite_existing);
}

const std::vector<history::TrackedFile>& Job::files() {
  if (files_.empty()) {
    files_ = checkout_->files();
  }
  return files_;
}

std::string Job::digest_of_files(const std::function<bool(const std::string&)>& selects) {
  std::string listing;
  for (const history::TrackedFile& file : files()) {
    if (selects(file.path)) {
      listing += file.content + file.path + '\0';
    }
  }
  return support::digest_of_bytes(listing);
}

std::map<std::string, std::string> ccache_environment(const Builder& builder) {
  if (!vm::find_program("ccache")) {
    return {};
  }
  const char* chosen = std::getenv("CCACHE_DIR");
  // By default ccache distrusts headers that were just written, as all of a checkout's are, and
  // reads again those whose size and times are unchanged.
  return {{"CCACHE_DIR", chosen != nullptr ? chosen : builder.compiler_cache().string()},
          {"CCACHE_SLOPPINESS", "file_stat_matches,include_file_ctime,include_file_mtime"},
          {"CCACHE_NOHASHDIR", "1"}};
}

}  // namespace culprit::build

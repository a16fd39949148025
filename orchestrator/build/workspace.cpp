#include "build/workspace.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/host/host_state.h"

namespace culprit::build {

Workspace::Workspace(const Request& request, const Builder& builder,
                     const history::Checkout& checkout, const Toolchain& toolchain, bool clean)
    : request_(&request),
      builder_(&builder),
      checkout_(&checkout),
      toolchain_(&toolchain),
      clean_(clean),
      compiler_cache_(builder, toolchain, request.build.system.has_value(), !request.uncached),
      deadline_(std::chrono::steady_clock::now() + request.build.timeout) {}

unsigned Workspace::parallelism() const { return request_->build.jobs.value_or(vm::usable_cpus()); }

void Workspace::run(std::string_view what, vm::Command command) const {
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
                      {"LANG", "C.UTF-8"}});
  command.env.insert(compiler_cache_.environment().begin(), compiler_cache_.environment().end());

  std::string heading = "$";
  for (const std::string& argument : command.arguments) {
    heading += ' ' + vm::shell_quote(argument);
  }
  vm::Descriptor::open(request_->log, O_WRONLY | O_APPEND | O_CREAT).write(heading + '\n');
  // One pipe for both streams keeps an error beside the line with which make gives up.
  command.arguments.insert(command.arguments.begin(), {"/bin/sh", "-c", R"(exec "$@" 2>&1)", "sh"});
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
  const vm::Output output =
      toolchain_->run(std::move(command), {.timeout = std::max(left, std::chrono::milliseconds(1)),
                                           .limit = log_limit,
                                           .log = request_->log});
  if (!output.exit.ok()) {
    throw BuildStopped(diagnose(what, output.exit, output.out + output.err), output.exit);
  }
}

void Workspace::deliver(const std::filesystem::path& file, const std::string& name) const {
  if (!std::filesystem::is_regular_file(file)) {
    throw BuildStopped({model::Outcome::Build, "the build ended without making " + file.string()});
  }
  std::filesystem::copy_file(file, builder_->out() / name,
                             std::filesystem::copy_options::overwrite_existing);
}

std::string Workspace::read(const std::string& path) const {
  const std::filesystem::path file = builder_->tree() / path;
  return std::filesystem::is_regular_file(file) ? vm::read_file(file) : "";
}

bool Workspace::mentions(const std::string& path, std::string_view text) const {
  return read(path).find(text) != std::string::npos;
}

const std::vector<history::TrackedFile>& Workspace::files() {
  if (files_.empty()) {
    files_ = checkout_->files();
  }
  return files_;
}

std::string Workspace::digest_of_files(const std::function<bool(const std::string&)>& selects) {
  std::string listing;
  for (const history::TrackedFile& file : files()) {
    if (selects(file.path)) {
      listing += file.content + file.path + '\0';
    }
  }
  return support::digest_of_bytes(listing);
}

}  // namespace culprit::build

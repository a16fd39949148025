#include "build/toolchain.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::build {

Toolchain::Toolchain(const config::Build& build) : build_(&build) {
  if (build.root) {
    root_.emplace(*build.root);
  }
}

vm::Output Toolchain::run(vm::Command command, const vm::Capture& capture) const {
  for (const auto& [name, value] : build_->env) {
    command.env[name] = value;
  }
  command.inherits_all = false;
  return vm::run(root_ ? root_->enter(std::move(command)) : command, capture);
}

std::optional<std::filesystem::path> Toolchain::find(const std::string& program) const {
  const vm::Output found = run(vm::shell("name=" + vm::shell_quote(program) + R"sh(
    consider() {
      [ -f "$1" ] && [ -x "$1" ] && real=$(readlink -f "$1") || return
      [ "${real##*/}" = ccache ] && [ "${1##*/}" != ccache ] || { printf %s "$real"; exit; }
    }
    case $name in
      */*) consider "$name" ;;
      *) IFS=:; for folder in $PATH; do consider "$folder/$name"; done ;;
    esac)sh"));
  return found.out.empty() ? std::nullopt : std::optional<std::filesystem::path>(found.out);
}

std::string Toolchain::version_of(const std::string& compiler) const {
  const vm::Output output = run(vm::shell("export LC_ALL=C; " + compiler + " --version"));
  if (!output.exit.ok()) {
    throw model::InputError(fmt::format(
        "the build needs {}, which does not run{} ({}); install it, or change build.compiler",
        compiler, root_ ? " in build.root" : "", support::one_line(output.err)));
  }
  return support::one_line(output.out.substr(0, output.out.find('\n')));
}

std::string Toolchain::digest_of_wrappers(const std::string& compiler) const {
  std::string scripts;
  std::istringstream words(compiler);
  for (std::string word; words >> word;) {
    const auto program = word.starts_with('-') ? std::nullopt : find(word);
    // One that only the root has is in the root's digest.
    if (program && std::filesystem::exists(*program) && vm::read_file(*program, 2) == "#!") {
      scripts += vm::read_file(*program);
    }
  }
  return scripts.empty() ? "" : support::digest_of_bytes(scripts);
}

bool Toolchain::accepts(const std::string& compiler, const std::string& option,
                        const std::string& source) const {
  const vm::TemporaryFolder folder;
  vm::Command command = vm::shell(fmt::format("{} {} -c -x c - -o {}", compiler, option,
                                              vm::shell_quote(folder.path() / "empty.o")));
  return run(std::move(command), {.input = source}).exit.ok();
}

bool Toolchain::makes_programs(const std::string& compiler) const {
  const vm::TemporaryFolder folder;
  return run(vm::shell(fmt::format("{0} -x c - -o {1} && {1}", compiler,
                                   vm::shell_quote(folder.path() / "program"))),
             {.input = "#include <stdio.h>\nint main(void) { return 0; }\n"})
      .exit.ok();
}

}  // namespace culprit::build

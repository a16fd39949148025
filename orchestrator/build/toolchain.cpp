#include "build/toolchain.h"

#include <fmt/format.h>

#include <system_error>

#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::build {

std::string version_of(const std::string& program, const config::Build& build) {
  vm::Command command = vm::shell(program + " --version");
  command.env = build.env;
  command.env["LC_ALL"] = "C";
  const vm::Output output = vm::run(command);
  if (!output.exit.ok()) {
    throw model::InputError(
        fmt::format("the build needs {}, which does not run ({}); install it, or change "
                    "build.compiler",
                    program, support::one_line(output.err)));
  }
  return support::one_line(output.out.substr(0, output.out.find('\n')));
}

std::string read_input(const std::filesystem::path& file, const std::string& setting) {
  try {
    return vm::read_file(file);
  } catch (const std::system_error& error) {
    throw model::InputError(
        fmt::format("{}: {}; paths are relative to the config file", setting, error.what()));
  }
}

bool has_config_file(const config::Build& build) { return build.base_config.starts_with('/'); }

std::string variable_of(const config::Build& build, const std::string& name,
                        const std::string& fallback) {
  for (const auto* variables : {&build.make_variables, &build.env}) {
    if (const auto found = variables->find(name); found != variables->end()) {
      return found->second;
    }
  }
  return fallback;
}

}  // namespace culprit::build

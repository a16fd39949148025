#include "build/inputs.h"

#include <fmt/format.h>

#include <system_error>

#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::build {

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

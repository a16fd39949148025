#include "vm/host/environment.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>

#include "vm/host/process.h"

namespace culprit::vm {

bool is_always_inherited(std::string_view name) {
  static const RE2 pattern(
      "PATH|HOME|USER|LOGNAME|TMPDIR|XDG_.*|CULPRIT_.*|SLURMD?_.*|"
      "S?CCACHE_.*|DISTCC_.*|CARGO_HOME|RUSTUP_HOME|PYENV_ROOT|"
      "(?i:.*proxy)|SSH_AUTH_SOCK|GIT_SSH.*|GIT_SSL_.*|.*SSL_CERT_.*|.*_CA_(?:BUNDLE|CERTS)",
      RE2::Latin1);
  return RE2::FullMatch(std::string(name), pattern);
}

Variables variables_named_in(const std::string& script) {
  static const RE2 mention(R"(\$\{?([A-Za-z_]\w*))", RE2::Latin1);
  Variables variables;
  re2::StringPiece rest(script);
  for (std::string name; RE2::FindAndConsume(&rest, mention, &name);) {
    const bool shell_sets_it = name == "PWD" || name == "OLDPWD" || name == "_";
    const char* value = std::getenv(name.c_str());
    if (value != nullptr && !shell_sets_it && !is_always_inherited(name)) {
      variables[name] = value;
    }
  }
  return variables;
}

std::string assignments(const Variables& variables, std::string_view prefix) {
  std::string text;
  for (const auto& [name, value] : variables) {
    text += fmt::format("{}{}={}\n", prefix, shell_quote(name), shell_quote(value));
  }
  return text;
}

}  // namespace culprit::vm

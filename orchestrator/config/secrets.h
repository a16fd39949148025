#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/result.h"
#include "vm/host/environment.h"

// What must not be stored or shown: values of `env`, passwords, and credentials in URLs.
namespace culprit::config {

class Secrets {
 public:
  /// Passes over a value that is too short or too plain to be told from other text.
  void add(const std::string& name, const std::string& value);
  /// With ${NAME} for each value, and *** for the credentials of any URL.
  std::string hidden_in(std::string_view text) const;

 private:
  std::vector<std::pair<std::string, std::string>> values_;  ///< With their names; longest first.
};

/// Gives stored output its variables' values back, for reading metrics.
std::string with_secrets(std::string text, const vm::Variables& variables);

/// A config as it may be stored. It still parses, and holds no value of `env` at all. `found` gets
/// what was taken out, and the secrets that its scripts take from the shell.
std::string config_without_secrets(const std::string& text, Secrets& found);

/// The facts of a key, with a digest for the value of each variable. `found` gets those values.
model::Facts facts_without_secrets(model::Facts facts, Secrets& found);

}  // namespace culprit::config

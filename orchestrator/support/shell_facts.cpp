#include "support/shell_facts.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <set>

#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::support {

model::Facts facts_of_variables(const vm::Variables& variables) {
  model::Facts facts;
  for (const auto& [name, value] : variables) {
    facts[fmt::format("{}variable {}", shell_fact, name)] = digest_of_bytes(value);
  }
  return facts;
}

model::Facts facts_of_programs(const std::string& script, Programs which) {
  std::set<std::string> words;
  boost::split(words, script, boost::is_any_of(" \t\r\n;&|()`\"'"));
  model::Facts facts;
  for (const std::string& word : words) {
    const bool is_name = !word.empty() && word.find_first_of("/$=") == std::string::npos;
    const auto program = is_name ? vm::find_program(word) : std::nullopt;
    if (program && std::filesystem::is_regular_file(*program) &&
        ::access(program->c_str(), R_OK) == 0 &&
        (which == Programs::All || !vm::belongs_to_system(std::filesystem::canonical(*program)))) {
      facts[fmt::format("{}program {}", shell_fact, word)] = digest_of_path(*program);
    }
  }
  return facts;
}

}  // namespace culprit::support

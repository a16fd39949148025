#include "support/shell_facts.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <set>

#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::support {
namespace {

namespace fs = std::filesystem;

/// Goes by where a word stands, so that files which a script only writes or reads stay out.
class StartedFiles {
 public:
  StartedFiles(fs::path folder, const vm::Variables& known)
      : folder_(std::move(folder)), known_(known) {}

  void read(const std::string& script) {
    static const RE2 token(
        R"re([ \t]*(?:\\\n|#[^\n]*|([;&|(){}`\n]|\$\()|((?:\$\{\w+\}|"[^"]*"|'[^']*'|[^\s;&|()`"'])+)|(?s:.)))re",
        RE2::Latin1);
    static const RE2 leads_on(
        R"(\w+=.*|-.*|\d[\d,.-]*[smh]?|[.!]|if|then|else|elif|do|while|until|source|exec|env|time|nice|timeout|taskset|numactl|chrt|)"
        R"((?:.*/)?(?:(?:ba|da|z|k)?sh|python[\d.]*|perl|ruby|node|lua[\d.]*|php|Rscript|tclsh))",
        RE2::Latin1);
    re2::StringPiece rest(script);
    bool starts = true;
    for (std::string separator, word; RE2::Consume(&rest, token, &separator, &word);) {
      std::erase_if(word, [](char sign) { return sign == '"' || sign == '\''; });
      if (!separator.empty()) {
        starts = true;
      } else if (!word.empty()) {
        const bool goes_on = starts && RE2::FullMatch(word, leads_on);
        note(word, starts && !goes_on);
        starts = goes_on;
      }
    }
  }

  model::Facts facts;

 private:
  fs::path path_of(std::string word) const {
    static const RE2 variable(R"(\$\{?(\w+)\}?|^(~)\B)", RE2::Latin1);
    std::string name;
    if (RE2::PartialMatch(word, variable, &name)) {
      name = name.empty() ? "HOME" : name;
      const char* exported = name.starts_with("CULPRIT_") ? nullptr : std::getenv(name.c_str());
      const std::string value = known_.contains(name)
                                    ? known_.at(name)
                                    : std::string(exported != nullptr ? exported : "?");
      RE2::Replace(&word, variable, boost::replace_all_copy(value, "\\", "\\\\"));
    }
    return (folder_ / word).lexically_normal();
  }

  void note(const std::string& word, bool is_started) {
    const fs::path path = path_of(word);
    std::error_code unfit;
    // What is first named in another place, as after `cc -o`, is the script's own product.
    if (!named_.insert(path).second || !is_started || path.is_relative() ||
        !fs::is_regular_file(path, unfit) || vm::belongs_to_system(path) ||
        ::access(path.c_str(), R_OK) != 0) {
      return;
    }
    facts[fmt::format("{}script {}", shell_fact, word)] = digest_of_path(path);
    constexpr std::size_t longest_script = 1U << 16U;
    if (const std::string text = vm::read_file(path, longest_script);
        text.find('\0') == std::string::npos) {
      read(text);
    }
  }

  fs::path folder_;
  const vm::Variables& known_;
  std::set<fs::path> named_;
};

}  // namespace

model::Facts facts_of_started_files(const std::string& script, const fs::path& folder,
                                    const vm::Variables& known) {
  StartedFiles started(folder, known);
  started.read(script);
  return std::move(started.facts);
}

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

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/document.h"
#include "config/spelling.h"

namespace culprit::config {

template <typename Choice>
using Choices = std::vector<std::pair<std::string, Choice>>;

class Value;
using Entries = std::vector<std::pair<std::string, Value>>;

/// One value of a Document. Each accessor refuses a value of another kind, by file and line.
class Value {
 public:
  /// `label` is its dotted key, such as "build.jobs".
  Value(const toml::node& node, const Document& document, std::string label);

  std::string text() const;
  std::string word() const;  ///< Text that is not empty, without blanks around it.
  bool flag() const;
  double number() const;
  std::uint64_t whole_number(std::uint64_t least, std::uint64_t most) const;
  double percentage() const;
  std::chrono::milliseconds duration() const;  ///< More than zero.
  std::uint64_t size() const;
  double bit_rate() const;
  std::filesystem::path path() const;  ///< Absolute, with "~" expanded.
  std::filesystem::path existing_path() const;
  std::string program() const;  ///< A name to look up on PATH, or else a path.
  /// A table of NAME = "value", for an environment or for make.
  std::map<std::string, std::string> variables() const;

  template <typename Choice>
  Choice choice(const Choices<Choice>& choices) const {
    std::vector<std::string> names;
    for (const auto& [name, meaning] : choices) {
      if (same_word(name, text())) {
        return meaning;
      }
      names.push_back(name);
    }
    refuse("\"" + text() + "\" is not one of its values. " + suggestion(text(), names));
  }

  /// An array's elements; any other value stands for a list of one.
  std::vector<Value> list() const;
  /// A table's keys and values, in the file's order.
  Entries entries() const;
  std::optional<Value> at(const std::string& key) const;

  bool is_table() const { return node_->is_table(); }
  const std::string& label() const { return label_; }
  std::string place() const;  ///< "file:line"

  /// Throws model::InputError for "file:line: label: MESSAGE".
  [[noreturn]] void refuse(const std::string& message) const;

 private:
  const toml::table& table() const;
  Value child(const toml::node& node, std::string_view key) const;
  template <typename Result>
  Result parsed(const std::optional<Result>& result, const std::string& expected) const;

  const toml::node* node_;
  const Document* document_;
  std::string label_;
};

}  // namespace culprit::config

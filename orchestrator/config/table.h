#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "config/value.h"

namespace culprit::config {

/// A section of a Document. Read every key, call refuse_unknown_keys(), then check the whole: that
/// way a typing error is reported as one, and not as a missing setting.
class Table {
 public:
  /// A section that the file leaves out.
  Table() = default;
  explicit Table(const Value& table) : layers_{table} {}

  /// Lays `other`'s keys over these.
  void overlay(const Table& other);
  bool exists() const { return !layers_.empty(); }

  /// Asking for a key is what makes it known.
  std::optional<Value> get(const std::string& key);
  Table section(const std::string& key);
  std::vector<Value> list(const std::string& key);

  // Each leaves `target` alone if the key is absent. Lists and maps are added to.
  template <typename Target, typename Parse>
    requires std::invocable<Parse, Value>
  void read(const std::string& key, Target& target, Parse parse) {
    if (const auto value = get(key)) {
      target = std::invoke(parse, *value);
    }
  }
  void read(const std::string& key, std::string& target) { read(key, target, &Value::text); }
  void read(const std::string& key, std::optional<std::string>& target) {
    read(key, target, &Value::text);
  }
  void read(const std::string& key, bool& target) { read(key, target, &Value::flag); }
  void read(const std::string& key, unsigned& target, unsigned least, unsigned most);
  void read(const std::string& key, std::vector<std::string>& target);
  void read(const std::string& key, std::vector<std::filesystem::path>& existing_files);
  void read(const std::string& key, std::map<std::string, std::string>& variables);

  template <typename Choice>
  void read(const std::string& key, Choice& target, const Choices<Choice>& choices) {
    read(key, target, [&](const Value& value) { return value.choice(choices); });
  }

  void refuse_unknown_keys() const;
  /// Refuses the first of `keys` that is present.
  void refuse_any_of(std::initializer_list<const char*> keys, const std::string& message);
  /// At the section's header. It must exist.
  [[noreturn]] void refuse(const std::string& message) const;
  std::string place() const { return layers_.back().place(); }

 private:
  /// The key's value in each layer that has it, lowest first.
  std::vector<Value> in_layers(const std::string& key);

  std::vector<Value> layers_;
  std::vector<std::string> known_;
};

}  // namespace culprit::config

#include "config/table.h"

#include <algorithm>

namespace culprit::config {

void Table::overlay(const Table& other) {
  layers_.insert(layers_.end(), other.layers_.begin(), other.layers_.end());
}

std::vector<Value> Table::in_layers(const std::string& key) {
  if (std::ranges::find(known_, key) == known_.end()) {
    known_.push_back(key);
  }
  std::vector<Value> values;
  for (const Value& layer : layers_) {
    if (const auto value = layer.at(key)) {
      values.push_back(*value);
    }
  }
  return values;
}

std::optional<Value> Table::get(const std::string& key) {
  const std::vector<Value> values = in_layers(key);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

Table Table::section(const std::string& key) {
  Table section;
  section.layers_ = in_layers(key);
  return section;
}

std::vector<Value> Table::list(const std::string& key) {
  const auto value = get(key);
  return value ? value->list() : std::vector<Value>();
}

void Table::read(const std::string& key, unsigned& target, unsigned least, unsigned most) {
  if (const auto value = get(key)) {
    target = static_cast<unsigned>(value->whole_number(least, most));
  }
}

void Table::read(const std::string& key, std::vector<std::string>& target) {
  for (const Value& element : list(key)) {
    target.push_back(element.word());
  }
}

void Table::read(const std::string& key, std::vector<std::filesystem::path>& existing_files) {
  for (const Value& element : list(key)) {
    existing_files.push_back(element.existing_path());
  }
}

void Table::read(const std::string& key, std::map<std::string, std::string>& variables) {
  for (const Value& layer : in_layers(key)) {
    for (const auto& [name, text] : layer.variables()) {
      variables[name] = text;
    }
  }
}

void Table::refuse_unknown_keys() const {
  for (const Value& layer : layers_) {
    for (const auto& [key, value] : layer.entries()) {
      if (std::ranges::find(known_, key) == known_.end()) {
        value.refuse((value.is_table() ? "unknown section. " : "unknown key. ") +
                     suggestion(key, known_));
      }
    }
  }
}

void Table::refuse_any_of(std::initializer_list<const char*> keys, const std::string& message) {
  for (const char* key : keys) {
    if (const auto value = get(key)) {
      value->refuse(message);
    }
  }
}

void Table::refuse(const std::string& message) const { layers_.back().refuse(message); }

}  // namespace culprit::config

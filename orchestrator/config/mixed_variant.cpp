#include "config/mixed_variant.h"

#include <sstream>

#include "config/document.h"

namespace culprit::config {
namespace {

using ValuesByKey = std::map<Key, const toml::node*>;

void collect_values(const toml::node* node, const Key& key, ValuesByKey& values) {
  if (node != nullptr && node->is_table()) {
    for (const auto& [name, inner] : *node->as_table()) {
      Key longer = key;
      longer.emplace_back(name.str());
      collect_values(&inner, longer, values);
    }
  } else if (node != nullptr) {
    values[key] = node;
  }
}

/// The keys of [build] and [machine], with those of `variant` laid over them.
ValuesByKey values_of(const Document& document, const std::string& variant) {
  ValuesByKey values;
  for (const char* section : {"build", "machine"}) {
    collect_values(document.root[section].node(), {section}, values);
    collect_values(document.root["variant"][variant][section].node(), {section}, values);
  }
  return values;
}

std::string value_as_toml(const toml::node* node) {
  std::ostringstream text;
  if (node != nullptr) {
    text << toml::toml_formatter(*node, toml::format_flags::allow_unicode_strings);
  }
  return text.str();
}

/// The table that holds `key`, which is made if need be.
toml::table& table_for(toml::table& root, const Key& key) {
  toml::table* table = &root;
  for (std::size_t depth = 0; depth + 1 < key.size(); ++depth) {
    table = table->emplace<toml::table>(key[depth]).first->second.as_table();
  }
  return *table;
}

}  // namespace

std::vector<KeyChange> key_changes(const VariantPair& pair) {
  const Document document = parse_document(pair.settings.text, pair.settings.file);
  std::map<Key, KeyChange> all;
  for (const auto& [key, node] : values_of(document, pair.first)) {
    all[key] = {.key = key, .before = value_as_toml(node)};
  }
  for (const auto& [key, node] : values_of(document, pair.second)) {
    all[key].key = key;
    all[key].after = value_as_toml(node);
  }
  std::vector<KeyChange> changes;
  for (const auto& [key, change] : all) {
    if (change.before != change.after) {
      changes.push_back(change);
    }
  }
  return changes;
}

std::string mixed_variant_text(const VariantPair& pair, const Mixture& mixture) {
  const Document document = parse_document(pair.settings.text, pair.settings.file);
  toml::table mixed;
  for (const bool second : {false, true}) {
    for (const auto& [key, node] : values_of(document, second ? pair.second : pair.first)) {
      if (mixture.from_second.contains(key) == second) {
        table_for(mixed, key).insert_or_assign(key.back(), *node);
      }
    }
  }
  for (const auto& [key, text] : mixture.texts) {
    table_for(mixed, key).insert_or_assign(key.back(), text);
  }
  for (const auto& [key, items] : mixture.lists) {
    toml::array list;
    list.insert(list.end(), items.begin(), items.end());
    table_for(mixed, key).insert_or_assign(key.back(), std::move(list));
  }
  return value_as_toml(&mixed) + "\n";
}

}  // namespace culprit::config

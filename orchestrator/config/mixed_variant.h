#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "config/settings.h"

// Variants that lie between two of a config's own. Such a one is a file with a variant's tables,
// and its absolute path serves as its name.
namespace culprit::config {

inline bool is_mixed_variant(const std::string& variant) { return variant.starts_with('/'); }

/// The way to a value, such as {"build", "env", "CFLAGS"}.
using Key = std::vector<std::string>;

struct KeyChange {
  Key key;
  std::string before;  ///< As TOML; empty where the key is not set.
  std::string after;
};

/// Two variants of one config. An empty name is the config without any.
struct VariantPair {
  const Settings& settings;
  std::string first;
  std::string second;
};

std::vector<KeyChange> key_changes(const VariantPair& pair);

/// What a mixed variant has in place of the first one's values.
struct Mixture {
  std::set<Key> from_second;
  std::map<Key, std::string> texts;
  std::map<Key, std::vector<std::string>> lists;
};

/// The contents of its file.
std::string mixed_variant_text(const VariantPair& pair, const Mixture& mixture);

}  // namespace culprit::config

#include "config/secrets.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "config/document.h"
#include "support/digest.h"

namespace culprit::config {
namespace {

bool sounds_secret(const std::string& name) {
  static const RE2 pattern(
      "(?i)token|secret|passw|credential|(?:^|_)(?:pass|key|auth|pin)(?:$|_)|apikey");
  return RE2::PartialMatch(name, pattern);
}

std::string placeholder_for(std::string_view name) { return fmt::format("${{{}}}", name); }

/// Calls `visit` with each value below `node`, its key, and the key of the table around it.
template <typename Visit>
void visit_values(toml::table& table, std::string_view table_key, const Visit& visit) {
  for (auto& [key, node] : table) {
    std::vector<toml::node*> items{&node};
    if (toml::array* list = node.as_array()) {
      items.clear();
      std::ranges::transform(*list, std::back_inserter(items),
                             [](toml::node& item) { return &item; });
    }
    for (toml::node* item : items) {
      if (toml::table* inner = item->as_table()) {
        visit_values(*inner, key.str(), visit);
      } else if (auto* text = item->as_string()) {
        visit(text->get(), std::string(key.str()), table_key);
      }
    }
  }
}

}  // namespace

void Secrets::add(const std::string& name, const std::string& value) {
  constexpr std::size_t shortest = 8;
  constexpr std::size_t shortest_password = 4;
  const bool is_number = value.find_first_not_of("0123456789.") == std::string::npos;
  if (sounds_secret(name) ? value.size() >= shortest_password
                          : value.size() >= shortest && !is_number) {
    values_.emplace_back(value, name);
    std::ranges::stable_sort(values_, std::greater(),
                             [](const auto& each) { return each.first.size(); });
  }
}

std::string Secrets::hidden_in(std::string_view text) const {
  // A name alone is no secret, as in ssh://git@host, but on the web it is often a token.
  static const RE2 credentials(R"((?i)(\bhttps?://)[^/@\s'"]+@|(://)[^/@\s:'"]*:[^/@\s'"]+@)",
                               RE2::Latin1);
  std::string hidden(text);
  for (const auto& [value, name] : values_) {
    boost::replace_all(hidden, value, placeholder_for(name));
  }
  RE2::GlobalReplace(&hidden, credentials, R"(\1\2***@)");
  return hidden;
}

std::string with_secrets(std::string text, const vm::Variables& variables) {
  for (const auto& [name, value] : variables) {
    boost::replace_all(text, placeholder_for(name), value);
  }
  return text;
}

std::string config_without_secrets(const std::string& text, Secrets& found) {
  Document document = parse_document(text, "culprit.toml");
  bool has_any = Secrets().hidden_in(document.text) != document.text;
  Secrets named;  // These are hidden wherever else the config repeats them.
  visit_values(document.root, "",
               [&](std::string& value, const std::string& key, std::string_view table) {
                 const bool is_secret =
                     table == "env" ||
                     (sounds_secret(key) && (table == "make_variables" || table == "machine"));
                 if (is_secret) {
                   found.add(key, value);
                   named.add(key, sounds_secret(key) ? value : "");
                   value = placeholder_for(key);
                   has_any = true;
                 }
               });
  for (const auto& [name, value] : vm::variables_named_in(document.text)) {
    found.add(name, sounds_secret(name) ? value : "");
  }
  if (!has_any) {
    return document.text;
  }
  visit_values(document.root, "",
               [&](std::string& value, const std::string& /*key*/, std::string_view /*table*/) {
                 // A short password may well be a user's name, or a word that a key needs.
                 value =
                     (value.find(' ') == std::string::npos ? Secrets() : named).hidden_in(value);
               });
  // Written anew, since a comment may hold an earlier secret.
  std::ostringstream written;
  written << toml::toml_formatter(document.root, toml::format_flags::none) << '\n';
  return written.str();
}

model::Facts facts_without_secrets(model::Facts facts, Secrets& found) {
  static const RE2 variable("(?:build )?(environment|make) variable (.*)|workload variable (.*)",
                            RE2::Latin1);
  for (auto& [fact, value] : facts) {
    std::string kind;
    std::string of_build;
    std::string of_workload;
    const bool is_variable = RE2::FullMatch(fact, variable, &kind, &of_build, &of_workload);
    const std::string name = of_build + of_workload;
    if (is_variable && (kind == "make" ? sounds_secret(name) : !name.starts_with("OPTION_"))) {
      found.add(name, value);
      value = support::digest_of_bytes(value);
    } else {
      value = Secrets().hidden_in(value);
    }
  }
  return facts;
}

}  // namespace culprit::config

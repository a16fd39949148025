#include "config/value.h"

#include <fmt/format.h>
#include <pwd.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>

#include "config/quantities.h"
#include "workloads/units.h"

namespace culprit::config {
namespace {

std::optional<std::string> home_of(const std::string& user) {
  const char* home = std::getenv("HOME");
  if (user.empty() && home != nullptr && *home != '\0') {
    return home;
  }
  const passwd* entry = user.empty() ? getpwuid(getuid()) : getpwnam(user.c_str());
  return entry != nullptr ? std::optional<std::string>(entry->pw_dir) : std::nullopt;
}

}  // namespace

Value::Value(const toml::node& node, const Document& document, std::string label)
    : node_(&node), document_(&document), label_(std::move(label)) {}

template <typename Result>
Result Value::parsed(const std::optional<Result>& result, const std::string& expected) const {
  if (!result) {
    refuse(fmt::format(R"("{:.100}" is not {}.)", text(), expected));
  }
  return *result;
}

std::string Value::text() const {
  if (const auto* whole = node_->as_integer()) {
    return std::to_string(whole->get());
  }
  if (const auto* real = node_->as_floating_point()) {
    return fmt::to_string(real->get());
  }
  if (const auto* truth = node_->as_boolean()) {
    return truth->get() ? "true" : "false";
  }
  if (!node_->is_string()) {
    refuse(node_->is_value() ? "this must be text. Put it in quotes."
                             : "this must be one value, not a list or a table.");
  }
  std::string text = node_->as_string()->get();
  if (text.find('\0') != std::string::npos || text.find("\uFFFD") != std::string::npos) {
    refuse("this holds bytes that are not text. Save the file as UTF-8.");
  }
  for (const auto& [name, replacement] : document_->placeholders) {
    boost::replace_all(text, "{{" + name + "}}", replacement);
  }
  return text;
}

std::string Value::word() const {
  std::string word = boost::trim_copy(text());
  if (word.empty()) {
    refuse("this is empty. Give it a value, or remove the line.");
  }
  return word;
}

bool Value::flag() const {
  return choice<bool>({{"true", true},
                       {"false", false},
                       {"yes", true},
                       {"no", false},
                       {"on", true},
                       {"off", false},
                       {"1", true},
                       {"0", false}});
}

double Value::number() const {
  return parsed(workloads::parse_number(text()), "a number. Write one like 2.5");
}

std::uint64_t Value::whole_number(std::uint64_t least, std::uint64_t most) const {
  static const RE2 digits(R"(\s*\+?(\d+)\s*)");
  std::uint64_t whole = 0;
  const bool fits = RE2::FullMatch(text(), digits, &whole) && whole >= least && whole <= most;
  return parsed(fits ? std::optional(whole) : std::nullopt,
                fmt::format("allowed here. Write a whole number from {} to {}", least, most));
}

double Value::percentage() const {
  return parsed(parse_percentage(text()), R"(a percentage. Write one like "5%", with its sign)");
}

std::chrono::milliseconds Value::duration() const {
  const auto duration =
      parsed(parse_duration(text()), R"(a duration. Write one like "90s", "15m" or "2h 30m")");
  if (duration.count() == 0) {
    refuse(R"(this leaves no time at all. Write a duration like "15m".)");
  }
  return duration;
}

std::uint64_t Value::size() const {
  return parsed(parse_size(text()), R"(a size. Write one like "512M" or "2 GiB")");
}

double Value::bit_rate() const {
  return parsed(parse_bit_rate(text()), R"(a rate. Write one like "10 Mbit/s")");
}

std::filesystem::path Value::path() const {
  std::string path = word();
  if (path.starts_with('~')) {
    const std::size_t end = std::min(path.find('/'), path.size());
    path.replace(
        0, end,
        parsed(home_of(path.substr(1, end - 1)), "in a known user's home. Write the path in full"));
  }
  return tidied(document_->folder / path);
}

std::filesystem::path Value::existing_path() const {
  std::filesystem::path found = path();
  std::error_code error;
  if (document_->check_files && !std::filesystem::exists(found, error)) {
    refuse(fmt::format("cannot find {}{}. Correct the path; a relative one starts at {}.",
                       found.string(), error ? " (" + error.message() + ")" : "",
                       document_->folder.string()));
  }
  return found;
}

std::string Value::program() const {
  return word().find('/') == std::string::npos ? word() : path().string();
}

std::map<std::string, std::string> Value::variables() const {
  static const RE2 identifier(R"([A-Za-z_]\w*)");
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : entries()) {
    if (!RE2::FullMatch(name, identifier)) {
      value.refuse("this cannot name a variable. Use letters, digits and underscores.");
    }
    variables[name] = value.text();
  }
  return variables;
}

std::vector<Value> Value::list() const {
  if (!node_->is_array()) {
    return {*this};
  }
  std::vector<Value> elements;
  for (const toml::node& element : *node_->as_array()) {
    elements.emplace_back(element, *document_, label_);
  }
  return elements;
}

const toml::table& Value::table() const {
  if (!node_->is_table()) {
    refuse(fmt::format("this must be one table. Write [{}] on a line, with key = value below it.",
                       label_));
  }
  return *node_->as_table();
}

Value Value::child(const toml::node& node, std::string_view key) const {
  return {node, *document_, fmt::format("{}{}{}", label_, label_.empty() ? "" : ".", key)};
}

std::optional<Value> Value::at(const std::string& key) const {
  const toml::node* node = table().get(key);
  return node != nullptr ? std::optional(child(*node, key)) : std::nullopt;
}

Entries Value::entries() const {
  Entries entries;
  for (const auto& [key, node] : table()) {
    entries.emplace_back(key.str(), child(node, key.str()));
  }
  std::ranges::sort(entries, [](const auto& a, const auto& b) {
    return a.second.node_->source().begin < b.second.node_->source().begin;
  });
  return entries;
}

std::string Value::place() const {
  return fmt::format("{}:{}", document_->name, std::max(node_->source().begin.line, 1U));
}

void Value::refuse(const std::string& message) const {
  refuse_at(place(), label_.empty() ? message : label_ + ": " + message);
}

}  // namespace culprit::config

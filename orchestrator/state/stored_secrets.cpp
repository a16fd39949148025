#include "state/stored_secrets.h"

#include <re2/re2.h>

#include <functional>
#include <map>

#include "db/stored_texts.h"
#include "state/stored_json.h"
#include "vm/host/files.h"

namespace culprit::state {
namespace {

using Rewrite = std::function<std::string(const std::string&)>;

void rewrite_strings(nlohmann::json& value, const Rewrite& rewrite) {
  if (value.is_string()) {
    value = rewrite(value.get<std::string>());
  }
  for (auto item = value.begin(); value.is_structured() && item != value.end(); ++item) {
    // What commits say is public, and must stay as it is.
    if (!value.is_object() || item.key() != "commits") {
      rewrite_strings(*item, rewrite);
    }
  }
}

/// As `text` was, if no string in it changes.
std::string with_strings_rewritten(const std::string& text, const Rewrite& rewrite) {
  const auto before = nlohmann::json::parse(text);
  auto after = before;
  rewrite_strings(after, rewrite);
  return after == before ? text : json_text(after);
}

}  // namespace

std::string json_without_secrets(const std::string& json, const config::Secrets& secrets) {
  return with_strings_rewritten(json,
                                [&](const std::string& text) { return secrets.hidden_in(text); });
}

void hide_secrets_in(const std::filesystem::path& log, const config::Secrets& secrets) {
  const std::string text = vm::read_if_present(log);
  if (const std::string hidden = secrets.hidden_in(text); hidden != text) {
    vm::write_file(log, hidden);
  }
}

bool remove_stored_secrets(const db::Connection& database) {
  using Text = const std::string&;
  config::Secrets all;
  std::map<std::string, config::Secrets> by_key;
  bool found = false;
  // Facts are looked up by their text, which is why all are written anew.
  rewrite_texts(database, db::Texts::Facts, [&](Text text, Text key) {
    const auto facts = nlohmann::json::parse(text).get<model::Facts>();
    config::facts_without_secrets(facts, all);
    const model::Facts kept = config::facts_without_secrets(facts, by_key[key]);
    found = found || kept != facts;
    return json_text(kept);
  });
  const Rewrite hide = [&](std::string text) {
    static const RE2 values(R"((variable \S+) \(was .*?, is .*?\)([;.]))");
    RE2::GlobalReplace(&text, values, R"(\1\2)");
    return all.hidden_in(text);
  };
  found |= rewrite_texts(database, db::Texts::Configs, [&](Text text, Text) {
    return config::config_without_secrets(text, all);
  });
  // A series' own names come first, so that its metrics can still be read.
  found |= rewrite_texts(database, db::Texts::Output, [&](Text text, Text key) {
    return all.hidden_in(by_key[key].hidden_in(text));
  });
  found |=
      rewrite_texts(database, db::Texts::Messages, [&](Text text, Text) { return hide(text); });
  found |= rewrite_texts(database, db::Texts::Json,
                         [&](Text text, Text) { return with_strings_rewritten(text, hide); });
  found |= rewrite_texts(database, db::Texts::Reports, [&](Text bytes, Text) {
    auto report = nlohmann::json::from_cbor(bytes);
    rewrite_strings(report, hide);
    return as_cbor(report);
  });
  return found;
}

}  // namespace culprit::state

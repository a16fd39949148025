#include "state/stored_secrets.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <functional>
#include <map>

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

class SecretRemover {
 public:
  explicit SecretRemover(const db::Connection& database) : database_(database) {}

  bool run() {
    for (const std::string table : {"recipes", "series"}) {
      for (const auto& [key, text] : pairs("SELECT id, facts FROM " + table)) {
        const auto facts = nlohmann::json::parse(text).get<model::Facts>();
        config::facts_without_secrets(facts, all_);
        const model::Facts kept = config::facts_without_secrets(facts, by_key_[key]);
        found_ = found_ || kept != facts;
        database_.change(fmt::format("UPDATE {} SET facts = ? WHERE id = ?", table),
                         json_text(kept), key);
      }
    }
    rewrite("searches", "config",
            [this](const std::string& text) { return config::config_without_secrets(text, all_); });
    // A series' own names come first, so that its metrics can still be read.
    for (const auto& [key, own] : by_key_) {
      for (const char* column : {"stdout", "stderr"}) {
        rewrite(
            "runs", column,
            [&, &own = own](const std::string& text) {
              return all_.hidden_in(own.hidden_in(text));
            },
            Type::Blob, key);
      }
    }
    const Rewrite hide = [this](const std::string& text) {
      static const RE2 values(R"((variable \S+) \(was .*?, is .*?\)([;.]))");
      std::string rest = text;
      RE2::GlobalReplace(&rest, values, R"(\1\2)");
      return all_.hidden_in(rest);
    };
    for (const auto& [table, column] : {std::pair("series", "why_new"),
                                        {"builds", "reason"},
                                        {"runs", "reason"},
                                        {"nights", "problem"},
                                        {"news", "text"}}) {
      rewrite(table, column, hide);
    }
    for (const auto& [table, column] : {std::pair("searches", "details"),
                                        {"builds", "warnings"},
                                        {"runs", "warnings"},
                                        {"verifications", "outcome"},
                                        {"narrowings", "outcome"},
                                        {"layout_checks", "outcome"}}) {
      rewrite(table, column, [&](const std::string& text) {
        const auto before = nlohmann::json::parse(text);
        auto after = before;
        rewrite_strings(after, hide);
        return after == before ? text : json_text(after);
      });
    }
    rewrite(
        "reports", "findings",
        [&](const std::string& bytes) {
          auto report = nlohmann::json::from_cbor(bytes);
          rewrite_strings(report, hide);
          return as_cbor(report);
        },
        Type::Blob);
    return found_;
  }

 private:
  enum class Type { Text, Blob };

  std::vector<std::pair<std::string, std::string>> pairs(const std::string& select) const {
    return db::all_rows(database_.query(select), [](db::Statement& row) {
      std::string first = row.text();
      return std::pair(std::move(first), row.text());
    });
  }

  void rewrite(const std::string& table, const std::string& column, const Rewrite& change,
               Type type = Type::Text, const std::string& series = {}) {
    db::Statement rows =
        database_.query(fmt::format("SELECT rowid, {} FROM {} WHERE {} = ?", column, table,
                                    series.empty() ? "''" : "series"),
                        series);
    const std::string update = fmt::format("UPDATE {} SET {} = ? WHERE rowid = ?", table, column);
    while (rows.step()) {
      const db::Id id = rows.integer();
      const std::string before = rows.text();
      if (const std::string after = change(before); after != before) {
        found_ = true;
        type == Type::Blob ? database_.change(update, db::Blob{after}, id)
                           : database_.change(update, after, id);
      }
    }
  }

  const db::Connection& database_;
  config::Secrets all_;
  std::map<std::string, config::Secrets> by_key_;
  bool found_ = false;
};

}  // namespace

std::string json_without_secrets(const std::string& json, const config::Secrets& secrets) {
  auto value = nlohmann::json::parse(json);
  rewrite_strings(value, [&](const std::string& text) { return secrets.hidden_in(text); });
  return json_text(value);
}

void hide_secrets_in(const std::filesystem::path& log, const config::Secrets& secrets) {
  const std::string text = std::filesystem::exists(log) ? vm::read_file(log) : "";
  if (const std::string hidden = secrets.hidden_in(text); hidden != text) {
    vm::write_file(log, hidden);
  }
}

bool remove_stored_secrets(const db::Connection& database) { return SecretRemover(database).run(); }

}  // namespace culprit::state

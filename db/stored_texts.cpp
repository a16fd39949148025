#include "db/stored_texts.h"

#include <fmt/format.h>

namespace culprit::db {
namespace {

struct TextColumn {
  Texts kind;
  const char* table;
  const char* name;
  const char* key = "''";
};

using enum Texts;
constexpr auto text_columns = std::to_array<TextColumn>({{Facts, "recipes", "facts", "id"},
                                                         {Facts, "series", "facts", "id"},
                                                         {Configs, "searches", "config"},
                                                         {Output, "runs", "stdout", "series"},
                                                         {Output, "runs", "stderr", "series"},
                                                         {Messages, "series", "why_new"},
                                                         {Messages, "builds", "reason"},
                                                         {Messages, "runs", "reason"},
                                                         {Messages, "nights", "problem"},
                                                         {Messages, "news", "text"},
                                                         {Json, "searches", "details"},
                                                         {Json, "builds", "warnings"},
                                                         {Json, "runs", "warnings"},
                                                         {Json, "verifications", "outcome"},
                                                         {Json, "narrowings", "outcome"},
                                                         {Json, "layout_checks", "outcome"},
                                                         {Reports, "reports", "findings"}});

}  // namespace

bool rewrite_texts(
    const Connection& database, Texts kind,
    const std::function<std::string(const std::string&, const std::string&)>& rewrite) {
  bool changed = false;
  for (const TextColumn& column : text_columns) {
    if (column.kind != kind) {
      continue;
    }
    Statement rows = database.query(
        fmt::format("SELECT rowid, {}, {} FROM {}", column.name, column.key, column.table));
    const std::string update =
        fmt::format("UPDATE {} SET {} = CAST(? AS {}) WHERE rowid = ?", column.table, column.name,
                    kind == Output || kind == Reports ? "BLOB" : "TEXT");
    std::int64_t id = 0;
    for (std::string before, key; rows.step();) {
      rows.read(id, before, key);
      if (const std::string after = rewrite(before, key); after != before) {
        changed = true;
        database.change(update, after, id);
      }
    }
  }
  return changed;
}

}  // namespace culprit::db

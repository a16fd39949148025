#include "db/watch.h"

#include <fmt/format.h>

namespace culprit::db {
namespace {

const char* column_of(Audience audience) {
  return audience == Audience::Output ? "printed" : "sent";
}

}  // namespace

std::vector<Watch> Watch::all_in(const Store& store) {
  std::vector<Watch> watches;
  for (Row& row : store.database_.all<Row>("SELECT * FROM watches ORDER BY config_file, variant")) {
    watches.push_back({store, std::move(row)});
  }
  return watches;
}

void Watch::put(const Store& store, const Watch* earlier, const std::string& config_file,
                const std::string& variant) {
  store.database_.change(
      "INSERT INTO watches VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET config_file = ?2",
      earlier != nullptr ? std::optional(earlier->row_.id) : std::nullopt, config_file, variant);
}

std::vector<NightRange> Watch::ranges() const {
  return database_->all<NightRange>(
      "SELECT start, old_end, tip, searched_until, settled, series, environment_moved_at "
      "FROM night_ranges WHERE watch_id = ? ORDER BY id",
      row_.id);
}

std::vector<Night> Watch::nights() const {
  return database_->all<Night>(
      "SELECT number, started_at, outcome, problem, alerted FROM nights "
      "WHERE watch_id = ? ORDER BY number",
      row_.id);
}

std::vector<FindingRow> Watch::finding_rows() const {
  return database_->all<FindingRow>(
      "SELECT name, kind, state, metric, before_commit, after_commit, magnitude, failure, "
      "first_is_exact, subject, author, series, fixed_by, announced_at, withdrawals, step, "
      "failure_rate FROM findings WHERE watch_id = ? ORDER BY length(name), name",
      row_.id);
}

std::map<std::string, Acceptance> Watch::acceptances() const {
  const auto all = database_->all<std::pair<std::string, Acceptance>>(
      "SELECT name, accepted_note, accepted_magnitude FROM findings "
      "WHERE watch_id = ? AND accepted_note IS NOT NULL",
      row_.id);
  return {all.begin(), all.end()};
}

void Watch::record(const NightRange& range) const {
  database_->change("INSERT INTO night_ranges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row_.id,
                    range);
}

void Watch::record(const Night& night) const {
  database_->change("INSERT OR REPLACE INTO nights VALUES (?, ?, ?, ?, ?, ?)", row_.id, night);
}

void Watch::record(const FindingRow& finding) const {
  database_->change(
      "INSERT OR REPLACE INTO findings "
      "SELECT ?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, max(accepted_note), "
      "max(accepted_magnitude) FROM findings WHERE watch_id = ?1 AND name = ?2",
      row_.id, finding);
}

void Watch::accept(const std::string& finding, const std::optional<std::string>& note) const {
  database_->change(
      "UPDATE findings SET accepted_note = ?, accepted_magnitude = magnitude "
      "WHERE watch_id = ? AND name = ?",
      note, row_.id, finding);
}

bool Watch::claim(const std::string& file) const {
  database_->change("INSERT OR IGNORE INTO published_files VALUES (?, ?)", file, row_.id);
  return database_->integer("SELECT watch_id FROM published_files WHERE file = ?", file) == row_.id;
}

void Watch::announce(const std::vector<News>& news) const {
  for (const News& piece : news) {
    database_->change("INSERT INTO news (watch_id, text, bad) VALUES (?, ?, ?)", row_.id, piece);
  }
}

std::vector<News> Watch::unheard_by(Audience audience) const {
  return database_->all<News>(
      fmt::format("SELECT text, bad FROM news WHERE watch_id = ? AND NOT {} ORDER BY id",
                  column_of(audience)),
      row_.id);
}

void Watch::mark_heard_by(Audience audience) const {
  database_->change(
      fmt::format("UPDATE news SET {0} = 1 WHERE watch_id = ? AND NOT {0}", column_of(audience)),
      row_.id);
}

}  // namespace culprit::db

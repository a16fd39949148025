#include "nightly/journal.h"

#include <fmt/format.h>

#include <algorithm>

#include "state/searches.h"
#include "state/stored_json.h"

namespace culprit::nightly {

NLOHMANN_JSON_SERIALIZE_ENUM(Night::Outcome, {{Night::Outcome::Unended, "unended"},
                                              {Night::Outcome::Missed, "missed"},
                                              {Night::Outcome::Idle, "idle"},
                                              {Night::Outcome::Measured, "measured"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Finding::Kind, {{Finding::Kind::Step, "step"},
                                             {Finding::Kind::Creep, "creep"},
                                             {Finding::Kind::Failure, "failure"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Finding::State, {{Finding::State::Suspected, "suspected"},
                                              {Finding::State::Dismissed, "dismissed"},
                                              {Finding::State::Standing, "standing"},
                                              {Finding::State::Fixed, "fixed"},
                                              {Finding::State::Dropped, "dropped"},
                                              {Finding::State::Withdrawn, "withdrawn"},
                                              {Finding::State::Outgrown, "outgrown"}})

namespace {

template <typename Enum>
std::string stored_name(Enum value) {
  return nlohmann::json(value).get<std::string>();
}

template <typename Enum>
Enum read_enum(db::Statement& row) {
  return nlohmann::json(row.text()).get<Enum>();
}

std::optional<model::CommitId> read_commit(db::Statement& row) {
  const auto hex = row.optional_text();
  return hex ? std::optional(model::CommitId::from_hex(*hex)) : std::nullopt;
}

std::optional<std::string> hex_of(const std::optional<model::CommitId>& commit) {
  return commit ? std::optional(commit->hex()) : std::nullopt;
}

Finding read_finding(db::Statement& row) {
  Finding finding{.id = row.text(),
                  .kind = read_enum<Finding::Kind>(row),
                  .state = read_enum<Finding::State>(row),
                  .step = nlohmann::json::parse(row.text()),
                  .failure = model::failure_kind_named(row.text()).value(),
                  .failure_rate = row.real(),
                  .first_is_exact = row.integer() != 0,
                  .subject = row.text(),
                  .author = row.text(),
                  .series = row.text(),
                  .fixed_by = row.text(),
                  .announced_at = row.integer(),
                  .withdrawals = static_cast<unsigned>(row.integer())};
  model::Span& span = finding.step.span;
  span.metric = row.text();
  span.before = read_commit(row).value();
  span.after = read_commit(row).value();
  span.difference.magnitude = row.real();
  return finding;
}

const char* column_of(Audience audience) {
  return audience == Audience::Output ? "printed" : "sent";
}

}  // namespace

std::vector<Journal> Journal::all_of(const state::State& state,
                                     const std::filesystem::path& config) {
  std::vector<Journal> own;
  std::vector<Journal> others;
  db::Statement row = state.store().sql().query("SELECT id, config_file, variant FROM watches");
  while (row.step()) {
    const db::Id id = row.integer();
    const std::string file = row.text();
    if (file == state.name_of_config(config)) {
      own.push_back({state.store(), id, row.text()});
    } else if (state::is_orphan(state, file) || !std::filesystem::exists(config)) {
      others.push_back({state.store(), id, row.text()});
    }
  }
  for (const Journal& other : others) {
    if (std::ranges::count(own, other.variant(), &Journal::variant) == 0) {
      own.push_back(other);
    }
  }
  return own;
}

std::vector<Journal> Journal::all_of(const state::State& state) {
  return db::all_rows(
      state.store().sql().query("SELECT id, variant FROM watches ORDER BY config_file, variant"),
      [&](db::Statement& row) { return Journal{state.store(), row.integer(), row.text()}; });
}

std::string Journal::config_file() const {
  db::Statement row = sql().query("SELECT config_file FROM watches WHERE id = ?", watch_);
  return row.step() ? row.text() : "";
}

std::optional<Journal> Journal::find(const state::State& state, const std::filesystem::path& config,
                                     const std::string& variant) {
  for (const Journal& journal : all_of(state, config)) {
    if (journal.variant() == variant) {
      return journal;
    }
  }
  return std::nullopt;
}

Journal Journal::start(const state::State& state, const std::filesystem::path& config,
                       const std::string& variant) {
  const auto earlier = find(state, config, variant);
  state.store().sql().change(
      "INSERT INTO watches VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET config_file = ?2",
      earlier ? std::optional(earlier->watch_) : std::nullopt, state.name_of_config(config),
      variant);
  return find(state, config, variant).value();
}

std::vector<NightRange> Journal::ranges() const {
  return db::all_rows(sql().query("SELECT start, old_end, tip, searched_until, settled, series, "
                                  "environment_moved_at FROM night_ranges "
                                  "WHERE watch_id = ? ORDER BY id",
                                  watch_),
                      [](db::Statement& row) {
                        return NightRange{row.text(),
                                          read_commit(row).value(),
                                          read_commit(row).value(),
                                          read_commit(row),
                                          read_commit(row),
                                          row.text(),
                                          row.optional_integer()};
                      });
}

std::vector<Night> Journal::nights() const {
  return db::all_rows(
      sql().query("SELECT number, started_at, outcome, problem, alerted FROM nights "
                  "WHERE watch_id = ? ORDER BY number",
                  watch_),
      [](db::Statement& row) {
        return Night{static_cast<std::size_t>(row.integer()), row.integer(),
                     read_enum<Night::Outcome>(row), row.text(), row.integer() != 0};
      });
}

std::vector<Finding> Journal::findings() const {
  return db::all_rows(
      sql().query("SELECT name, kind, state, step, failure, failure_rate, first_is_exact, subject, "
                  "author, series, fixed_by, announced_at, withdrawals, metric, before_commit, "
                  "after_commit, magnitude FROM findings WHERE watch_id = ? "
                  "ORDER BY length(name), name",
                  watch_),
      read_finding);
}

std::map<std::string, Acceptance> Journal::acceptances() const {
  std::map<std::string, Acceptance> all;
  db::Statement row = sql().query(
      "SELECT name, accepted_note, accepted_magnitude FROM findings "
      "WHERE watch_id = ? AND accepted_note IS NOT NULL",
      watch_);
  while (row.step()) {
    const std::string name = row.text();
    all[name] = {row.text(), row.real()};
  }
  return all;
}

void Journal::record(const NightRange& range) const {
  sql().change("INSERT INTO night_ranges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", watch_,
               range.start, range.old_end.hex(), range.tip.hex(), hex_of(range.searched_until),
               hex_of(range.settled), range.series, range.environment_moved_at);
}

void Journal::record(const Night& night) const {
  sql().change("INSERT OR REPLACE INTO nights VALUES (?, ?, ?, ?, ?, ?)", watch_, night.number,
               night.started_at, stored_name(night.outcome), night.problem, night.alerted);
}

bool Journal::claim(const std::string& file) const {
  sql().change("INSERT OR IGNORE INTO published_files VALUES (?, ?)", file, watch_);
  return sql()
      .query("SELECT 1 FROM published_files WHERE file = ? AND watch_id = ?", file, watch_)
      .step();
}

void Journal::record(const Finding& finding) const {
  const model::Span& span = finding.span();
  sql().change(
      "INSERT OR REPLACE INTO findings SELECT ?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, "
      "max(accepted_note), max(accepted_magnitude) FROM findings WHERE watch_id = ?1 AND name = ?2",
      watch_, finding.id, stored_name(finding.kind), stored_name(finding.state), span.metric,
      span.before.hex(), span.after.hex(), span.difference.magnitude,
      model::name_of(finding.failure), finding.first_is_exact, finding.subject, finding.author,
      finding.series, finding.fixed_by, finding.announced_at, finding.withdrawals,
      state::json_text(finding.step), finding.failure_rate);
}

void Journal::accept(const Finding& finding, const std::optional<std::string>& note) const {
  sql().change(
      "UPDATE findings SET accepted_note = ?, accepted_magnitude = magnitude "
      "WHERE watch_id = ? AND name = ?",
      note, watch_, finding.id);
}

void Journal::announce(const std::vector<News>& news) const {
  for (const News& piece : news) {
    sql().change("INSERT INTO news (watch_id, text, bad) VALUES (?, ?, ?)", watch_, piece.text,
                 piece.bad);
  }
}

std::vector<News> Journal::unheard_by(Audience audience) const {
  return db::all_rows(
      sql().query(
          fmt::format("SELECT text, bad FROM news WHERE watch_id = ? AND NOT {} ORDER BY id",
                      column_of(audience)),
          watch_),
      [](db::Statement& row) { return News{row.text(), row.integer() != 0}; });
}

void Journal::mark_heard_by(Audience audience) const {
  sql().change(
      fmt::format("UPDATE news SET {0} = 1 WHERE watch_id = ? AND NOT {0}", column_of(audience)),
      watch_);
}

}  // namespace culprit::nightly

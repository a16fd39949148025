#pragma once

#include "db/store.h"

namespace culprit::db {

/// What a night searches. Each night's follows from the last one's.
struct NightRange {
  std::string start;  ///< The range's old end as the config named it; `old_end` pins it.
  model::CommitId old_end;
  model::CommitId tip;
  std::optional<model::CommitId> searched_until;
  /// The newest commit that works and up to which nothing is left to search.
  std::optional<model::CommitId> settled;
  std::string series;                                ///< What `tip` is measured under.
  std::optional<std::int64_t> environment_moved_at;  ///< The last such move that was acted on.

  bool operator==(const NightRange&) const = default;
};

struct Night {
  enum class Outcome {
    Unended,   ///< It is under way, or was interrupted or killed.
    Missed,    ///< It had work, or could not tell, and measured nothing.
    Idle,      ///< Nothing was to be done, and the tip has no measurement.
    Measured,  ///< It measured something, or found the tip measured already.
  };
  friend constexpr auto names_of(Outcome /*tag*/) {
    return std::array{"unended", "missed", "idle", "measured"};
  }
  std::size_t number = 0;
  std::int64_t started_at = 0;
  Outcome outcome = Outcome::Unended;
  std::string problem;
  bool alerted = false;
};

/// One line to be announced.
struct News {
  std::string text;
  bool bad = false;  ///< A new regression or failure, for which the exit code is 1.
};

/// Each hears every piece of news, however many nights that takes.
enum class Audience { Output, NotifyCommand };

struct Acceptance {
  std::string note;
  double magnitude = 0;  ///< Of the finding when it was accepted.
};

/// The columns of a finding that its acceptance is not kept in.
struct FindingRow {
  std::string name;
  std::string kind;
  std::string state;
  std::string metric;
  model::CommitId before;
  model::CommitId after;
  double magnitude = 0;
  model::Outcome failure = model::Outcome::Build;
  bool first_is_exact = false;
  std::string subject;
  std::string author;
  std::string series;
  std::string fixed_by;
  std::int64_t announced_at = 0;
  unsigned withdrawals = 0;
  std::string step;
  double failure_rate = 1;
};

/// The tables in which `nightly` follows one config and variant.
class Watch {
 public:
  static std::vector<Watch> all_in(const Store& store);
  /// Gives `earlier` that config, or else adds a new one.
  static void put(const Store& store, const Watch* earlier, const std::string& config_file,
                  const std::string& variant);

  const std::string& variant() const { return row_.variant; }
  /// As the store names it.
  const std::string& config_file() const { return row_.config_file; }
  Transaction transaction() const { return Transaction(*database_); }

  /// Oldest first, as are the next two.
  std::vector<NightRange> ranges() const;
  std::vector<Night> nights() const;
  std::vector<FindingRow> finding_rows() const;
  /// By the finding's name.
  std::map<std::string, Acceptance> acceptances() const;

  void record(const NightRange& range) const;
  void record(const Night& night) const;
  void record(const FindingRow& finding) const;
  /// Without a `note`, it takes the acceptance back.
  void accept(const std::string& finding, const std::optional<std::string>& note) const;

  /// Whether this nightly may write the file of that name: the first to ask may, for good.
  bool claim(const std::string& file) const;

  void announce(const std::vector<News>& news) const;
  std::vector<News> unheard_by(Audience audience) const;
  void mark_heard_by(Audience audience) const;

 private:
  struct Row {
    Id id = 0;
    std::string config_file;
    std::string variant;
  };
  Watch(const Store& store, Row row) : database_(&store.database_), row_(std::move(row)) {}

  const Connection* database_;
  Row row_;
};

}  // namespace culprit::db

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/store.h"
#include "nightly/finding.h"
#include "state/state.h"

namespace culprit::nightly {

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

/// What `nightly` remembers of one config and variant.
class Journal {
 public:
  /// One for each variant that the config is followed in.
  static std::vector<Journal> all_of(const state::State& state,
                                     const std::filesystem::path& config);
  /// Those of every config.
  static std::vector<Journal> all_of(const state::State& state);
  static std::optional<Journal> find(const state::State& state, const std::filesystem::path& config,
                                     const std::string& variant);
  /// Finds it, or begins it.
  static Journal start(const state::State& state, const std::filesystem::path& config,
                       const std::string& variant);

  const std::string& variant() const { return variant_; }
  /// As the store names it.
  std::string config_file() const;
  db::Transaction transaction() const { return store_->transaction(); }

  /// Oldest first, as are the next two.
  std::vector<NightRange> ranges() const;
  std::vector<Night> nights() const;
  std::vector<Finding> findings() const;
  /// By the finding's id.
  std::map<std::string, Acceptance> acceptances() const;

  void record(const NightRange& range) const;
  void record(const Night& night) const;
  void record(const Finding& finding) const;
  /// Without a `note`, it takes the acceptance back.
  void accept(const Finding& finding, const std::optional<std::string>& note) const;

  /// Whether this nightly may write the file of that name: the first to ask may, for good.
  bool claim(const std::string& file) const;

  void announce(const std::vector<News>& news) const;
  std::vector<News> unheard_by(Audience audience) const;
  void mark_heard_by(Audience audience) const;

 private:
  Journal(const db::Store& store, db::Id watch, std::string variant)
      : store_(&store), watch_(watch), variant_(std::move(variant)) {}
  const db::Connection& sql() const { return store_->sql(); }

  const db::Store* store_;
  db::Id watch_;
  std::string variant_;
};

}  // namespace culprit::nightly

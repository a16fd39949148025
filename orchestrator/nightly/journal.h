#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/store.h"
#include "nightly/finding.h"

namespace culprit::run::nightly {

/// What a night searches. Each night's follows from the last one's.
struct Course {
  std::string start;  ///< The range's old end as the config named it; `old_end` pins it.
  model::CommitId old_end;
  model::CommitId tip;
  std::optional<model::CommitId> searched_until;
  /// The newest commit that works and up to which nothing is left to search.
  std::optional<model::CommitId> settled;
  std::string series;  ///< What `tip` is measured under.

  bool operator==(const Course&) const = default;
};

/// A night's problem from its start until it ends in order.
inline constexpr auto cut_short_problem = "it was interrupted or killed";

struct Night {
  enum class Outcome {
    Missed,    ///< It had work, or could not tell, and measured nothing.
    Idle,      ///< Nothing was to be done, and the tip has no measurement.
    Measured,  ///< It measured something, or found the tip measured already.
  };
  std::size_t number = 0;
  std::int64_t started_at = 0;
  Outcome outcome = Outcome::Missed;
  std::string problem = cut_short_problem;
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

/// What `nightly` remembers, in the store's annotations. Rows are only added; the last one about a
/// subject holds.
class Journal {
 public:
  explicit Journal(const db::Store& store) : store_(&store) {}

  /// Oldest first, as are the next two.
  std::vector<Course> courses() const;
  std::vector<Night> nights() const;
  std::vector<Finding> findings() const;
  /// By the finding's id.
  std::map<std::string, Acceptance> acceptances() const;

  void record(const Course& course) const;
  void record(const Night& night) const;
  void record(const Finding& finding) const;
  /// An empty `acceptance` takes the earlier one back.
  void accept(const std::string& id, const std::optional<Acceptance>& acceptance) const;

  void announce(const std::vector<News>& news) const;
  std::vector<News> unheard_by(Audience audience) const;
  void mark_heard_by(Audience audience) const;

 private:
  const db::Store* store_;
};

}  // namespace culprit::run::nightly

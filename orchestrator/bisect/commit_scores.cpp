#include "bisect/commit_scores.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "history/edits.h"
#include "machine/profile.h"
#include "support/text.h"

namespace culprit::bisect {
namespace {

/// What each kind of sign adds to a commit's score, where the whole step lies in that code.
constexpr double score_of_any_that_ran = 0.001;
constexpr double score_of_its_file = 0.03;
constexpr double score_of_a_caller = 0.2;
/// An edit that adds or removes no name, as of a number, counts this much of one that does.
constexpr double share_of_a_slight_edit = 0.3;
constexpr std::size_t most_hints = 2000;

struct Movement {
  double moved = 0;  ///< The share of the step that arises in or below it.
  /// The same, times the share of its own cost that this is. A function through which the step
  /// merely passes has less of this than the one where it starts.
  double sharp = 0;
};

std::string last_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }
std::string folder_part(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

void raise_to(double& value, double least) { value = std::max(value, least); }

class Scorer {
 public:
  Scorer(const history::Repository& repository, const ProfileChange& change)
      : repository_(repository) {
    std::map<std::string, std::array<model::FunctionCost, 2>> functions;
    const auto renames = machine::renames_between(change.before, change.after);
    std::array<double, 2> totals{};
    for (const std::size_t side : {0, 1}) {
      for (const model::FunctionCost& cost : side == 0 ? change.before : change.after) {
        functions[side == 0 && renames.contains(cost.name) ? renames.at(cost.name) : cost.name].at(
            side) = cost;
        totals.at(side) += cost.own;
      }
    }
    const double step = std::max(std::abs(totals[1] - totals[0]), 0.05 * std::ranges::max(totals));
    for (const auto& [name, costs] : functions) {
      const double whole = std::abs(costs[1].whole - costs[0].whole);
      const double moved =
          std::min(std::max(std::abs(costs[1].own - costs[0].own), whole) / step, 1.0);
      const Movement movement{moved,
                              moved * whole / std::max({costs[0].whole, costs[1].whole, 1e-9})};
      for (const model::FunctionCost& cost : costs) {
        add_function(cost, movement);
      }
    }
    for (const auto& [file, moved] : files_) {
      for (const model::CommitId& commit : {change.before_commit, change.after_commit}) {
        for (const std::string& name :
             history::names_in(moved > 0.02 ? repository.file_at(commit, file).value_or("") : "")) {
          raise_to(used_names_[name], moved);
        }
      }
      raise_to(folders_[folder_part(file)], moved);
    }
  }

  /// Its `share` is the score, which is 0 if it touches nothing that ran.
  search::Hint score(const model::CommitId& commit) const {
    Tally tally;
    std::map<std::string, double> by_name;
    for (const history::FileEdit& edit : history::edits_of(
             repository_, commit, [&](const std::string& path) { return may_have_run(path); })) {
      add_file(edit, tally);
      const double weight = edit.names.empty() ? share_of_a_slight_edit : 1;
      for (const std::string& name : edit.scopes) {
        if (const auto found = functions_.find(name); found != functions_.end()) {
          const auto [moved, sharp] = found->second;
          const double score = weight * ((score_of_a_caller * moved) + sharp);
          raise_to(by_name["in " + name], score);
          tally.note(score,
                     fmt::format("changes {}, {}", name,
                                 sharp > score_of_a_caller * moved ? "whose cost moved"
                                                                   : "under which the cost moved"));
        }
      }
      for (const std::string& name : edit.names) {
        if (const auto found = functions_.find(name); found != functions_.end()) {
          by_name[name] = found->second.sharp;
          tally.note(found->second.sharp,
                     fmt::format("adds or removes a use of {}, whose cost moved", name));
        }
      }
    }
    double score = tally.of_files;
    for (const auto& [name, part] : by_name) {
      score += part;
    }
    return {commit, score, support::one_line(tally.reason)};
  }

 private:
  struct Tally {
    double of_files = 0;
    double strongest = 0;
    std::string reason;

    void note(double score, std::string why) {
      if (score > strongest) {
        strongest = score;
        reason = std::move(why);
      }
    }
  };

  static bool is_header(const std::string& path) {
    static const RE2 header(R"(\.(?:h|hh|hpp|hxx|inc|inl)$)", RE2::Latin1);
    return RE2::PartialMatch(path, header);
  }

  static bool is_source(const std::string& path) {
    static const RE2 source(R"(\.(?:c|cc|cpp|cxx|S|s|re|y|rs|go|zig)$)", RE2::Latin1);
    return RE2::PartialMatch(path, source);
  }

  /// A method is known by its own name, and by its class's.
  void add_function(const model::FunctionCost& cost, const Movement& movement) {
    static const RE2 qualified(R"((?:(\w+)::)?~?(\w+)$)", RE2::Latin1);
    std::string outer;
    std::string name;
    if (cost.name.starts_with('[') || !RE2::PartialMatch(cost.name, qualified, &outer, &name)) {
      return;
    }
    raise_to(functions_[name].moved, movement.moved);
    raise_to(functions_[name].sharp, movement.sharp);
    if (!outer.empty()) {
      raise_to(functions_[outer].moved, movement.moved);
    }
    if (is_source(cost.file) || is_header(cost.file)) {
      raise_to(files_[cost.file], movement.moved);
      knows_files_ = knows_files_ || cost.in_kernel;
    }
  }

  std::optional<double> movement_of_file(const std::string& path) const {
    const auto found = files_.find(knows_files_ || files_.contains(path) ? path : last_part(path));
    return found == files_.end() ? std::nullopt : std::optional(found->second);
  }

  bool may_have_run(const std::string& path) const {
    return is_header(path) || (knows_files_ ? files_.contains(path) : is_source(path));
  }

  void add_file(const history::FileEdit& edit, Tally& tally) const {
    static const RE2 build_file(
        R"((?:^|/)(?:(?:Makefile|Kconfig|Kbuild|configure)[^/]*|CMakeLists\.txt|meson\.build|[^/]*\.(?:mk|cmake))$)",
        RE2::Latin1);
    const auto add = [&](double score, std::string why) {
      raise_to(tally.of_files, score);
      tally.note(score, std::move(why));
    };
    if (const auto moved = movement_of_file(edit.path); moved && edit.changes_code) {
      add(score_of_any_that_ran + (score_of_its_file * *moved),
          fmt::format("changes {}, which has code that ran", edit.path));
    } else if (RE2::PartialMatch(edit.path, build_file) &&
               (!knows_files_ || folders_.contains(folder_part(edit.path)) ||
                folder_part(edit.path).empty())) {
      const auto folder = folders_.find(folder_part(edit.path));
      add(score_of_any_that_ran +
              (folder == folders_.end() ? 0 : score_of_its_file * folder->second / 3),
          fmt::format("changes {}, which says how code that ran is built", edit.path));
    }
    // Inlined code has no name in a profile, but its callers' files name it.
    for (const std::string& name : is_header(edit.path) ? edit.scopes : std::set<std::string>()) {
      if (const auto used = used_names_.find(name); used != used_names_.end()) {
        add(score_of_its_file * used->second,
            fmt::format("changes {} in {}, which files whose cost moved use", name, edit.path));
      }
    }
  }

  const history::Repository& repository_;
  std::map<std::string, Movement> functions_;
  std::map<std::string, double> files_;  ///< These three by the most that moved in them.
  std::map<std::string, double> folders_;
  std::map<std::string, double> used_names_;
  bool knows_files_ = false;  ///< Every function has its path in the repository.
};

}  // namespace

// Half by rank, since scores are rough, and half by score, since one may stand far above the rest.
std::vector<search::Hint> hints_among(const history::Repository& repository,
                                      std::span<const model::CommitId> commits,
                                      const ProfileChange& change) {
  const Scorer scorer(repository, change);
  std::vector<search::Hint> hints;
  for (const model::CommitId& commit : commits) {
    if (search::Hint hint = scorer.score(commit); hint.share > 0) {
      hints.push_back(std::move(hint));
    }
  }
  std::ranges::stable_sort(hints, std::greater(), &search::Hint::share);
  hints.resize(std::min(hints.size(), most_hints));
  std::vector<double> by_rank;
  double ranks = 0;
  double squares = 0;
  for (const search::Hint& hint : hints) {
    const auto [first, end] =
        std::ranges::equal_range(hints, hint.share, std::greater(), &search::Hint::share);
    const double rank =
        static_cast<double>((first - hints.begin()) + (end - hints.begin()) + 1) / 2;
    ranks += by_rank.emplace_back(std::pow(rank + 3, -1.5));
    squares += hint.share * hint.share;
  }
  for (std::size_t i = 0; i < hints.size(); ++i) {
    hints[i].share = ((by_rank[i] / ranks) + (hints[i].share * hints[i].share / squares)) / 2;
  }
  return hints;
}

}  // namespace culprit::bisect

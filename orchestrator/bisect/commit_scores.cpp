#include "bisect/commit_scores.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "bisect/movements.h"
#include "history/edits.h"
#include "support/text.h"

namespace culprit::bisect {
namespace {

/// What each kind of sign adds to a commit's score, where the whole step lies in that code.
constexpr double score_of_any_that_ran = 0.001;
constexpr double score_of_its_file = 0.03;
constexpr double score_of_a_caller = 0.05;
constexpr double score_of_a_callee = 0.25;
/// A function that was inlined has this share of its host's score, unless it makes an odd call.
constexpr double share_of_an_inlined_one = 0.2;
/// Beside the strongest sign, others count so much: a sweeping commit has many.
constexpr double share_of_further_signs = 0.3;
/// An edit that adds or removes no name, as of a number, counts this much of one that does.
constexpr double share_of_a_slight_edit = 0.3;
constexpr std::size_t most_hints = 2000;

std::string last_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }
std::string folder_part(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

void raise_to(double& value, double least) { value = std::max(value, least); }

class Scorer {
 public:
  Scorer(const history::Repository& repository, const ProfileChange& change)
      : repository_(repository), ends_{change.before_commit, change.after_commit} {
    for (const auto& [name, movement] : movements_between(change.before, change.after)) {
      add_function(name, movement);
    }
    for (const auto& [file, moved] : files_) {
      for (const model::CommitId& commit : ends_) {
        for (const std::string& name :
             history::names_in(moved > 0.02 ? repository.file_at(commit, file).value_or("") : "")) {
          raise_to(used_names_[name], moved);
        }
      }
      raise_to(folders_[folder_part(file)], moved);
    }
  }

  /// Its `share` is the score, which is 0 if it touches nothing that ran.
  search::Hint score(const model::CommitId& commit) {
    Tally tally;
    std::map<std::string, double> by_name;
    for (const history::FileEdit& edit : history::edits_of(
             repository_, commit, [&](const std::string& path) { return may_have_run(path); })) {
      add_file(edit, tally);
      const double weight = edit.names.empty() ? share_of_a_slight_edit : 1;
      const auto add = [&](const std::string& sign, double score, std::string why) {
        raise_to(by_name[sign], score);
        tally.note(score, std::move(why));
      };
      for (const std::string& name : edit.scopes) {
        if (const auto found = functions_.find(name); found != functions_.end()) {
          const Movement& its = found->second;
          add("in " + name, weight * score_of(its),
              fmt::format("changes {}, {}", name,
                          its.unexplained + its.sharp > its.moved / 4
                              ? "whose cost moved"
                              : "under which the cost moved"));
        } else if (const auto inlined = inlined_in(edit.path).find(name);
                   inlined != inlined_in(edit.path).end()) {
          const auto& [score, host] = inlined->second;
          add("in " + host, weight * score,
              fmt::format("changes {}, which is part of {}, whose cost moved", name, host));
        }
      }
      for (const std::string& name : edit.names) {
        if (const auto found = functions_.find(name);
            found != functions_.end() && !edit.scopes.contains(name)) {
          add(name, score_of_a_callee * found->second.sharp,
              fmt::format("adds or removes a use of {}, whose cost moved", name));
        }
      }
    }
    double sum = 0;
    double strongest = 0;
    for (const auto& [name, part] : by_name) {
      sum += part;
      raise_to(strongest, part);
    }
    const double score = tally.of_files + std::lerp(strongest, sum, share_of_further_signs);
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

  static double score_of(const Movement& movement) {
    return movement.unexplained + (score_of_a_callee * movement.sharp) +
           (score_of_a_caller * movement.moved);
  }

  /// A method is known by its own name, and by its class's.
  void add_function(const std::string& whole_name, const Movement& movement) {
    static const RE2 qualified(R"((?:(\w+)::)?~?(\w+)$)", RE2::Latin1);
    std::string outer;
    std::string name;
    if (whole_name.starts_with('[') || !RE2::PartialMatch(whole_name, qualified, &outer, &name)) {
      return;
    }
    if (Movement& known = functions_[name]; score_of(movement) >= score_of(known)) {
      known = movement;
    }
    if (!outer.empty()) {
      raise_to(functions_[outer].moved, movement.moved);
    }
    for (const std::string& file : movement.files) {
      if (is_source(file) || is_header(file)) {
        raise_to(files_[file], movement.moved);
        knows_files_ = knows_files_ || movement.in_kernel;
      }
    }
  }

  /// By name: a score, and the function that ran.
  using Inlined = std::map<std::string, std::pair<double, std::string>>;

  /// The functions of a file that no profile names, but that one with a name calls. The compiler
  /// has put their code into that, or they did not run.
  const Inlined& inlined_in(const std::string& path) {
    const auto [entry, is_new] = inlined_.try_emplace(path);
    for (const model::CommitId& end : is_new ? ends_ : std::vector<model::CommitId>()) {
      const auto definitions = history::definitions_in(repository_.file_at(end, path).value_or(""));
      for (const auto& [host, unused] : definitions) {
        if (functions_.contains(host)) {
          add_inlined(host, definitions, entry->second);
        }
      }
    }
    return entry->second;
  }

  void add_inlined(const std::string& host,
                   const std::map<std::string, std::set<std::string>>& definitions,
                   Inlined& inlined) const {
    const Movement& movement = functions_.at(host);
    std::vector<std::string> parts{host};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::set<std::string>& used = definitions.at(parts[i]);
      const auto odd = std::ranges::count_if(
          movement.odd_callees, [&](const std::string& callee) { return used.contains(callee); });
      const double score = score_of(movement) * (odd > 0 ? 1 : share_of_an_inlined_one);
      inlined[parts[i]] = std::max(inlined[parts[i]], {score, host});
      for (const std::string& name : used) {
        if (definitions.contains(name) && !functions_.contains(name) &&
            std::ranges::count(parts, name) == 0) {
          parts.push_back(name);
        }
      }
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
  std::vector<model::CommitId> ends_;
  std::map<std::string, Movement> functions_;
  std::map<std::string, Inlined> inlined_;  ///< By file.
  std::map<std::string, double> files_;     ///< These three by the most that moved in them.
  std::map<std::string, double> folders_;
  std::map<std::string, double> used_names_;
  bool knows_files_ = false;  ///< Every function has its path in the repository.
};

}  // namespace

// Half by rank, since scores are rough, and half by score, since one may stand far above the rest.
std::vector<search::Hint> hints_among(const history::Repository& repository,
                                      std::span<const model::CommitId> commits,
                                      const ProfileChange& change) {
  Scorer scorer(repository, change);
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

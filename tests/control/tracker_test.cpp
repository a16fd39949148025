#include "nightly/tracker.h"

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include "nightly/night.h"
#include "simulation/scripted_executor.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::nightly {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

/// Nights on a growing branch, whose builds and runs are scripted.
class Nights : public ::testing::Test {
 protected:
  Nights() {
    spdlog::set_level(spdlog::level::off);
    grow(1);
    settings.source.range = commits.front().hex() + "..";
    grow(3);
    EXPECT_THAT(night(), IsEmpty());
  }

  /// Adds commits, of which the second, or the only one, is returned.
  std::size_t grow(std::size_t count) {
    std::vector<std::map<std::string, std::string>> changes;
    changes.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      changes.push_back({{"notes", std::to_string(commits.size() + i)}});
    }
    const std::size_t first = commits.size();
    for (const std::string& hex : repo.commit_each(changes)) {
      commits.push_back(model::CommitId::from_hex(hex));
    }
    return std::min(first + 1, commits.size() - 1);
  }

  probe::Result carry_out(const simulation::Work& work) {
    const auto commit =
        static_cast<std::size_t>(std::ranges::find(commits, work.commit) - commits.begin());
    if (down || (!work.is_run && broken.contains(commit))) {
      return simulation::failed(work.is_run ? model::Outcome::Workload : model::Outcome::Build);
    }
    if (work.is_run) {
      const bool fails = commit >= flaky.first && commit < flaky.second && ++coin_ % 2 == 0;
      return fails ? simulation::failed(model::Outcome::Boot)
                   : simulation::ran(levels_.at(work.artifact));
    }
    ++builds;
    const double level = library * std::prev(costs.upper_bound(commit))->second;
    probe::Result result = simulation::built(work.commit.hex() + std::to_string(level));
    levels_[result.attempt.artifact] = level;
    return result;
  }

  /// Gives its news.
  std::vector<std::string> night() {
    builds = 0;
    state::Session session(state, settings, state::Source::mirror(state.folders()));
    simulation::ScriptedExecutor executor(state.folders(),
                                          [this](const auto& work) { return carry_out(work); });
    const auto drive = [&](control::Strategy& strategy, const control::Limits& limits) {
      return control::drive(session, executor, strategy, limits);
    };
    last = run_night(session, journal, drive, {.pause = {}}, {});
    std::vector<std::string> texts;
    for (const News& news : journal.unheard_by(Audience::Output)) {
      texts.push_back(news.text);
    }
    journal.mark_heard_by(Audience::Output);
    return texts;
  }

  auto says(const std::string& start, std::size_t commit) const {
    return AllOf(StartsWith(start), HasSubstr(commits.at(commit).brief()));
  }

  vm::TemporaryFolder folder;
  testing::GitRepo repo{folder.path() / "repo"};
  config::Settings settings = simulation::settings_for(repo.path(), folder.path() / "culprit.toml");
  state::State state = state::State::to_measure(folder.path() / "state", {});
  Journal journal = Journal::start(state, settings.file, "");
  std::vector<model::CommitId> commits;
  NightResult last;
  std::size_t builds = 0;

  std::map<std::size_t, double> costs{{0, 100}};  ///< From each commit on.
  std::set<std::size_t> broken;
  std::pair<std::size_t, std::size_t> flaky;  ///< Every other run of these fails.
  double library = 1;
  bool down = false;

 private:
  std::map<std::string, double> levels_;
  unsigned coin_ = 0;
};

TEST_F(Nights, ARegressionAndItsFixAreNewsOnceEach) {
  const std::size_t slow = grow(4);
  costs[slow] = 120;
  EXPECT_THAT(night(), ElementsAre(says("New regression F1: value +20.0%", slow)));
  grow(2);
  EXPECT_THAT(night(), IsEmpty());
  const std::size_t fix = grow(4);
  costs[fix] = 100;
  EXPECT_THAT(night(), ElementsAre(says("Fixed F1", fix)));
  EXPECT_EQ(journal.findings().front().fixed_by, "F2");
}

TEST_F(Nights, TrackingTheSameReportAgainChangesNothing) {
  costs[grow(4)] = 120;
  night();
  journal.accept(journal.findings().front().id, "worth it");
  const auto repository = history::Repository::open(repo.path());
  track_findings(journal, Lineage(repository, commits.back()), journal.ranges().back(),
                 *last.report);
  EXPECT_THAT(journal.unheard_by(Audience::Output), IsEmpty());
  EXPECT_EQ(journal.findings().size(), 1);
  EXPECT_EQ(journal.acceptances().at("F1").note, "worth it");
}

TEST_F(Nights, ABrokenTipIsNewsAndSoIsItsRepair) {
  const std::size_t first = grow(3);
  broken = {first, first + 1};
  EXPECT_THAT(night(), ElementsAre(says("New failure F1: the branch does not build", first)));
  grow(1);
  EXPECT_THAT(night(), ElementsAre(StartsWith("Fixed F1")));
}

TEST_F(Nights, AnOutageIsNoNewsAndItsCommitsAreTriedAgain) {
  const std::size_t slow = grow(8);
  costs[slow] = 120;
  down = true;
  EXPECT_THAT(night(), IsEmpty());
  EXPECT_TRUE(last.trouble);
  down = false;
  EXPECT_THAT(night(), ElementsAre(says("New regression F1", slow)));
  EXPECT_THAT(last.report->failures, IsEmpty());
}

TEST_F(Nights, ALibraryThatChangedBlamesNobodyAndCostsNoNewSearchOfThePast) {
  const std::size_t old = grow(40);
  costs[old] = 120;
  night();
  library = 1.3;
  const std::size_t slow = grow(8) + 3;
  costs[slow] = 150;
  EXPECT_THAT(night(), ElementsAre(StartsWith("The build environment"),
                                   says("New regression F2: value +25.0%", slow)));
  EXPECT_EQ(journal.ranges().back().old_end, commits.at(slow - 5));
  EXPECT_TRUE(journal.findings().front().open());
  grow(5);
  EXPECT_THAT(night(), IsEmpty());
  EXPECT_EQ(builds, 1);
}

TEST_F(Nights, RunsThatFailNowAndThenAreNewsUntilTheyStop) {
  const std::size_t first = grow(6);
  flaky = {first, 1000};
  std::vector<std::string> news = night();
  grow(1);
  std::ranges::move(night(), std::back_inserter(news));
  EXPECT_THAT(news, ElementsAre(AllOf(says("New failure F1: the branch does not boot in", first),
                                      HasSubstr("% of its runs"))));
  grow(1);
  EXPECT_THAT(night(), IsEmpty());

  flaky.second = commits.size();
  news.clear();
  for (int more = 0; more < 3; ++more) {
    grow(2);
    std::ranges::move(night(), std::back_inserter(news));
  }
  EXPECT_THAT(news, ElementsAre(StartsWith("Fixed F1")));
}

}  // namespace
}  // namespace culprit::nightly

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <sstream>

#include "history/commit_graph.h"
#include "history/repository.h"
#include "search/planner.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::search {
namespace {

/// A real repository of forks, merges and octopus merges, whose dates say nothing of the order.
class MergeGraph {
 public:
  MergeGraph(std::uint32_t seed, std::size_t size) : git_(folder_.path()) {
    std::mt19937 random(seed);
    std::string stream;
    std::vector<std::size_t> tips;
    for (std::size_t i = 0; i < size; ++i) {
      const auto parents = choose_parents(random, tips, i, i + 1 == size);
      stream += fmt::format(
          "commit refs/heads/c{0}\nmark :{1}\ncommitter Test history <test@example.org> {2} +0000\n"
          "data <<END\n{0}\nEND\n",
          i, i + 1, 1'400'000'000 + random() % 100'000'000);
      auto& ancestors = ancestors_.emplace_back(std::set{i});
      for (const std::size_t parent : parents) {
        stream += fmt::format("{} :{}\n", parent == parents.front() ? "from" : "merge", parent + 1);
        ancestors.insert(ancestors_[parent].begin(), ancestors_[parent].end());
        std::erase(tips, parent);
      }
      tips.push_back(i);
    }
    const auto marks = folder_.path() / "marks";
    git_.git({"fast-import", "--quiet", "--export-marks=" + marks.string()}, stream);
    std::istringstream lines(vm::read_file(marks));
    for (std::string mark, hash; lines >> mark >> hash;) {
      ids_.push_back(model::CommitId::from_hex(hash));
    }
  }

  const std::filesystem::path& path() const { return folder_.path(); }
  const std::vector<model::CommitId>& ids() const { return ids_; }

  bool contains(const model::CommitId& commit, std::size_t ancestor) const {
    return ancestors_.at(std::ranges::find(ids_, commit) - ids_.begin()).contains(ancestor);
  }

 private:
  static std::vector<std::size_t> choose_parents(std::mt19937& random,
                                                 std::vector<std::size_t> tips, std::size_t index,
                                                 bool last) {
    std::ranges::shuffle(tips, random);
    const auto dice = random() % 10;
    if (index == 0 || last) {
      return tips;
    }
    if (dice < 3) {
      return {random() % index};
    }
    const std::size_t merged = dice < 9 ? 2 : 3;
    tips.resize(std::min(tips.size(), dice < 7 ? 1 : merged));
    return tips;
  }

  vm::TemporaryFolder folder_;
  testing::GitRepo git_;
  std::vector<model::CommitId> ids_;
  std::vector<std::set<std::size_t>> ancestors_;
};

/// Carries out the planner's tasks in a world where every descendant of `guilty` is 20% slower.
model::Report search_for(const MergeGraph& graph, SearchGraph& range, std::size_t guilty) {
  Record record{.metrics = {{.name = "time"}}};
  for (std::size_t block = 0; block < 2000; ++block) {
    const Answer answer = plan_search(range, record, {});
    if (answer.tasks.empty()) {
      return answer.report;
    }
    for (const Subject& subject : answer.tasks.front().subjects) {
      if (answer.tasks.front().kind != Task::Kind::Run) {
        BuildRecord& build = record.builds[subject];
        build.artifact = build.successes.empty() ? record.builds.size() : build.artifact;
        build.successes.push_back({static_cast<std::int64_t>(block), build.artifact});
        break;
      }
      record.runs.push_back({subject,
                             record.builds.at(subject).artifact,
                             {.block = block,
                              .builds_before = record.builds.size(),
                              .values = {graph.contains(subject.commit, guilty) ? 120 : 100}}});
    }
  }
  RC_FAIL("the search does not end");
}

// Half the time OLD is no ancestor of NEW, so that steps lie on either side of a merge base.
void every_position_is_found(std::uint32_t seed) {
  const std::size_t size = 4 + seed % 21;
  const MergeGraph graph(seed, size);
  const auto repository = history::Repository::open(graph.path());
  const model::CommitId old_end = graph.ids()[seed / 32 % (size / 2)];
  const model::CommitId new_end = graph.ids()[seed % 2 == 0 ? size - 1 : size - 2];
  SearchGraph range(history::CommitGraph(repository.handle()).between(old_end, new_end), old_end,
                    new_end);
  for (std::size_t guilty = 1; guilty < size; ++guilty) {
    const bool in_new = graph.contains(new_end, guilty);
    if (in_new == graph.contains(old_end, guilty)) {
      RC_ASSERT(!range.find(graph.ids()[guilty]) ||
                !range.range().contains(*range.find(graph.ids()[guilty])));
      continue;
    }
    const model::Report report = search_for(graph, range, guilty);
    RC_ASSERT(report.finished && report.undecided.empty());
    RC_ASSERT(report.steps.size() == 1U);
    const model::Step& step = report.steps.front();
    RC_ASSERT(step.span.after.hex() == graph.ids()[guilty].hex());
    RC_ASSERT(step.span.difference.regression == in_new);
    RC_ASSERT(std::abs(*step.span.difference.change - 0.2) < 0.01);
    RC_ASSERT(std::abs(report.metrics.front().remainder) < 0.01);
  }
}

TEST(MergeGraphs, AStepIsFoundAtEveryPosition) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 40;
  parameters.disableShrinking = true;
  rc::detail::TestListenerAdapter quiet;
  const auto result = rc::detail::checkTestable(
      [] { every_position_is_found(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())); },
      rc::detail::TestMetadata(), parameters, quiet);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace
}  // namespace culprit::search

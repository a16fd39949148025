#include "control/controller.h"

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <deque>

#include "model/errors.h"
#include "simulation/scripted_executor.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::control {
namespace {

using simulation::built;
using simulation::failed;
using simulation::ran;
using simulation::Work;
using state::ProbeRequest;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;

/// Asks for each request until a result of it is stored.
class Listed : public Strategy {
 public:
  Listed(state::Results& results, const std::vector<ProbeRequest>& requests)
      : results_(results), left_(requests.begin(), requests.end()) {}

  std::vector<ProbeRequest> next(const std::vector<ProbeRequest>& pending,
                                 std::size_t /*slots*/) override {
    if (!pending.empty()) {
      return {};
    }
    if (before_ && attempts_of(left_.front()) != *before_) {
      left_.pop_front();
      before_.reset();
    }
    if (left_.empty()) {
      return {};
    }
    before_ = attempts_of(left_.front());
    return {left_.front()};
  }

 private:
  std::size_t attempts_of(const ProbeRequest& request) const {
    const state::BuildStatus build = results_.build_of(request.targets.front());
    return request.runs() ? results_.runs_of(request.targets.front(), request.workload).size()
                          : build.successes.size() + build.failures.size();
  }

  state::Results& results_;
  std::deque<ProbeRequest> left_;
  std::optional<std::size_t> before_;
};

class Control : public ::testing::Test {
 protected:
  Control() {
    spdlog::set_level(spdlog::level::off);
    std::vector<std::map<std::string, std::string>> changes;
    changes.reserve(12);
    for (int i = 0; i < 12; ++i) {
      changes.push_back({{"notes", std::to_string(i)}});
    }
    for (const std::string& hex : repo.commit_each(changes)) {
      commits.push_back(model::CommitId::from_hex(hex));
    }
  }

  state::Target target(std::size_t commit) const { return {.commit = commits.at(commit)}; }
  ProbeRequest build(std::size_t commit) const {
    return {ProbeRequest::Kind::Build, {target(commit)}};
  }
  ProbeRequest run(std::size_t commit, std::size_t times = 1) const {
    return {ProbeRequest::Kind::Run, std::vector(times, target(commit)), workload};
  }
  std::size_t runs_of(std::size_t commit) {
    return session.results.runs_of(target(commit), workload).size();
  }

  /// Work passes unless `fault` has another result for it. `done` gets "b3" for a build of commit
  /// 3, and "r3" for a run.
  Ending carry_out(const std::vector<ProbeRequest>& requests, Limits limits = {}) {
    simulation::ScriptedExecutor executor(state.folders(), [this](const Work& work) {
      const auto commit = std::ranges::find(commits, work.commit) - commits.begin();
      done.push_back((work.is_run ? "r" : "b") + std::to_string(commit));
      return fault(done.back(), work.is_run ? ran(100) : built(work.commit.hex()));
    });
    Listed strategy(session.results, requests);
    limits.pause = {};
    return drive(session, executor, strategy, limits);
  }

  vm::TemporaryFolder folder;
  testing::GitRepo repo{folder.path() / "repo"};
  std::vector<model::CommitId> commits;
  config::Settings settings = simulation::settings_for(repo.path(), folder.path() / "culprit.toml");
  std::string workload = settings.workloads.front().name;
  state::State state = state::State::to_measure(folder.path() / "state", {});
  state::Session session{state, settings, state::Source::configured(settings, state.folders())};
  std::function<std::optional<probe::Result>(const std::string&, const probe::Result&)> fault =
      [](const std::string& /*work*/, const probe::Result& usual) { return usual; };
  std::vector<std::string> done;
};

using Faults = Control;

probe::Result out_of_memory() {
  probe::Result result = failed(model::Outcome::HostFault, "killed");
  result.if_repeated = model::Outcome::Build;
  return result;
}

TEST_F(Control, BuildsWhatARunNeedsAndAgainOnceItHasLeftTheCache) {
  EXPECT_EQ(carry_out({run(1, 2)}), Ending::Finished);
  vm::remove_tree(state.folders().artifacts());
  carry_out({run(1)});
  EXPECT_THAT(done, ElementsAre("b1", "r1", "r1", "b1", "r1"));
  EXPECT_EQ(runs_of(1), 3);
}

TEST_F(Control, TheLimitOnRunsCutsABlockShort) {
  EXPECT_EQ(carry_out({run(1, 2), run(2, 5), run(3)}, {.runs = 4}), Ending::OutOfBudget);
  EXPECT_THAT(done, ElementsAre("b1", "r1", "r1", "b2", "r2", "r2"));
}

TEST_F(Control, TheNextControllerStoresWhatAKilledOneHadNotYet) {
  fault = [this](const std::string& /*work*/, const probe::Result& usual) {
    return done.size() == 4 ? throw simulation::Killed() : usual;
  };
  EXPECT_THROW(carry_out({run(1, 5)}), simulation::Killed);
  EXPECT_EQ(runs_of(1), 0);
  carry_out({});
  EXPECT_EQ(runs_of(1), 2);
  EXPECT_THAT(state.store().pending_probes(), SizeIs(0));
}

TEST_F(Control, AWorkersRefusalIsTheUsersMistake) {
  fault = [](const std::string& /*work*/, const probe::Result& /*usual*/) {
    return probe::Result{.refusal = "no such file"};
  };
  EXPECT_THAT([this] { carry_out({build(1)}); },
              ThrowsMessage<model::InputError>(HasSubstr("no such file")));
  EXPECT_FALSE(session.results.build_of(target(1)).state);
}

TEST_F(Faults, AWorkerThatKeepsDyingMarksNoCommit) {
  fault = [](const std::string& /*work*/, const probe::Result& /*usual*/) { return std::nullopt; };
  EXPECT_THAT([this] { carry_out({build(1)}); },
              ThrowsMessage<model::HostError>(HasSubstr("the worker died")));
  EXPECT_THAT(done, SizeIs(3));
  EXPECT_FALSE(session.results.build_of(target(1)).state);
}

TEST_F(Faults, AFailureIsConfirmedOnlyAfterAGoodCommitHasBuilt) {
  fault = [](const std::string& work, const probe::Result& usual) {
    return work == "b5" ? failed(model::Outcome::Build) : usual;
  };
  carry_out({build(1), build(5)});
  EXPECT_FALSE(session.results.build_of(target(5)).failure_confirmed);
  carry_out({build(5)});
  EXPECT_THAT(done, ElementsAre("b1", "b5", "b1", "b5"));
  EXPECT_TRUE(session.results.build_of(target(5)).failure_confirmed);
}

TEST_F(Faults, ABuildThatPassedMeanwhileIsControlEnough) {
  fault = [](const std::string& work, const probe::Result& usual) {
    return work == "b5" ? failed(model::Outcome::Build) : usual;
  };
  carry_out({build(5), build(2), build(5)});
  EXPECT_THAT(done, ElementsAre("b5", "b2", "b5"));
  EXPECT_TRUE(session.results.build_of(target(5)).failure_confirmed);
}

TEST_F(Faults, InAnOutageOfBuildsNoCommitStaysMarked) {
  carry_out({build(0), build(1)});
  fault = [](const std::string& /*work*/, const probe::Result& /*usual*/) {
    return failed(model::Outcome::Build, "no network");
  };
  EXPECT_THAT([this] { carry_out({build(5), build(5)}); },
              ThrowsMessage<model::HostError>(HasSubstr("no network")));
  EXPECT_THAT(done, ElementsAre("b0", "b1", "b5", "b1", "b0", "b1"));
  EXPECT_FALSE(session.results.build_of(target(5)).state);
  EXPECT_EQ(session.results.build_of(target(1)).state, model::BuildState::Built);
}

TEST_F(Faults, OneGoodCommitThatHasGoneBadProvesNoOutage) {
  carry_out({build(0), build(1)});
  fault = [](const std::string& work, const probe::Result& usual) {
    return work == "b0" ? usual : failed(model::Outcome::Build);
  };
  carry_out({build(5), build(5)});
  EXPECT_TRUE(session.results.build_of(target(5)).failure_confirmed);
}

TEST_F(Faults, AnOutageOfRunsEndsSoonAndItsRunsAreStruckOut) {
  carry_out({run(0)});
  fault = [](const std::string& work, const probe::Result& usual) {
    return work[0] == 'r' ? failed(model::Outcome::Workload) : usual;
  };
  std::vector<ProbeRequest> all;
  for (std::size_t commit = 1; commit < commits.size(); ++commit) {
    all.push_back(run(commit, 2));
  }
  EXPECT_THROW(carry_out(all), model::HostError);
  EXPECT_EQ(std::ranges::count(done, "r0"), 4);
  EXPECT_EQ(std::ranges::count(done, "b4"), 0);
  EXPECT_EQ(runs_of(0) + runs_of(1) + runs_of(2) + runs_of(3), 1);
}

TEST_F(Faults, ABrokenStretchIsNoOutage) {
  fault = [](const std::string& work, const probe::Result& usual) {
    return work[0] == 'r' && work != "r0" ? failed(model::Outcome::Panic) : usual;
  };
  EXPECT_EQ(carry_out({run(0), run(1, 3), run(2, 3), run(3, 3)}), Ending::Finished);
  EXPECT_EQ(runs_of(0), 2);
  EXPECT_EQ(runs_of(1) + runs_of(2) + runs_of(3), 9);
}

TEST_F(Faults, ABuildThatAlwaysExhaustsMemoryFailsEvenIfItIsTheFirst) {
  fault = [](const std::string& work, const probe::Result& usual) {
    return work == "b0" ? out_of_memory() : usual;
  };
  EXPECT_EQ(carry_out({build(0), build(1)}), Ending::Finished);
  EXPECT_EQ(session.results.build_of(target(0)).state, model::BuildState::Broken);
}

TEST_F(Faults, IfEveryBuildDoesItIsTheHost) {
  fault = [](const std::string& /*work*/, const probe::Result& /*usual*/) {
    return out_of_memory();
  };
  EXPECT_THROW(carry_out({build(0), build(1), build(2), build(3), build(4)}), model::HostError);
  EXPECT_FALSE(session.results.build_of(target(0)).state);
}

}  // namespace
}  // namespace culprit::control

// What culprit makes of a lab machine's answers. The machine is a script in ssh's place, since a
// guest takes a minute for each reboot; tests/machine/lab-guest makes a real one.
#include <csignal>
#include <cstdlib>

#include "e2e/project.h"

namespace culprit::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// A kernel is a text file, whose words say how it behaves.
constexpr auto stand_in_ssh = R"sh(#!/bin/sh -e
echo "$@" | cut -c1-200 | head -n 1 >"$PROJECT/ssh-arguments"
while [ "$1" != -- ]; do shift; done
mkdir -p "$PROJECT/$2/store" && cd "$PROJECT/$2"
touch boots token running
host=$2
eval "set -- ${3#*sudo -n) }"
shift 6
where() { printf '%s\n' "boot=$host $(wc -l <boots)" "token=$(cat token)" release=6.1.0 method=kexec "CPU=$(cat cpu 2>/dev/null)"; }
own_kernel() { echo >>boots; : >token; echo 'cost 1' >running; }
case $1 in
  inspect | where | arrive) where ;;
  take) where; echo "has=$(ls store | xargs)" ;;
  install)
    mkdir new && tar -C new -xvf - >>copied
    [ -e "store/$3" ] || mv new/kernel "store/$3"
    [ -e "store/$4" ] || { ! [ -e list ] || rm list; mv new/modules/culprit-files list; }
    touch "store/$4" "store/$5" && rm -r new ;;
  boot)
    if grep -q unbootable "store/$4" || grep -q cannot-hand-over running; then own_kernel
    else echo >>boots; echo "$7" >token; echo "$8" >arguments; cp "store/$4" running; fi
    echo restarting=yes ;;
  run)
    if grep -q dies running || { [ -e cut ] && rm cut; }; then
      printf '@culprit:1:command:0@'
      ! grep -q dies running || own_kernel
      exit 255
    fi
    # All stand-ins have the one /var/tmp.
    MACHINE=$PWD exec flock "$PROJECT" sh -c "$4" ;;
  reboot) own_kernel; echo restarting=yes ;;
  give_back)
    where
    if [ -s token ]; then own_kernel; echo restarting=yes; else rm -r store; fi ;;
esac
[ "$1" != take ] || [ -e "store/$3" ] || [ ! -e list ] || sed 's/^/file /' list
)sh";

class Lab : public Project {
 protected:
  Lab() {
    use_ssh(stand_in_ssh);
    config.build_command =
        R"sh({ echo "Linux version 6.1.0 (test)"; echo cost $(cat cost*); cat notes; } >"$CULPRIT_OUT/kernel"
                                mkdir "$CULPRIT_OUT/modules" && cp cost "$CULPRIT_OUT/modules/cost.ko" && echo same >"$CULPRIT_OUT/modules/same.ko")sh";
    config.machine = "kind = \"ssh\"\nhost = \"lab\"";
    config.workload_command = R"sh(awk '/^cost/ { print "value", $2 }' "$MACHINE/running")sh";
  }

  void use_ssh(const std::string& script) {
    vm::write_file(home() / "bin/ssh", script, 0777);
    exported["PATH"] = (home() / "bin").string() + ":" + std::getenv("PATH");
  }
  std::string on_lab(const std::string& file) const { return vm::read_file(home() / "lab" / file); }
  bool is_given_back() const {
    return on_lab("token").empty() && !std::filesystem::exists(home() / "lab/store");
  }
};

TEST_F(Lab, ASearchNamesTheStepCopiesOnlyWhatChangedAndGivesTheMachineBack) {
  make_history(16, {{11, {{"cost", "150\n"}}}});
  config.machine += "\nkernel_args = \"mitigations=off\"";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[11]));
  EXPECT_TRUE(is_given_back());
  EXPECT_THAT(on_lab("arguments"),
              AllOf(HasSubstr("panic=5"), ::testing::EndsWith("mitigations=off\n")));
  const std::string copied = on_lab("copied");
  EXPECT_EQ(copied.find("same.ko"), copied.rfind("same.ko"));
  EXPECT_NE(copied.find("cost.ko"), copied.rfind("cost.ko"));
  EXPECT_THAT(vm::read_file(home() / "ssh-arguments"),
              Not(::testing::ContainsRegex("StrictHostKey|KnownHosts")));
}

TEST_F(Lab, AMachineThatFallsBackIsNotMeasuredAndTheCommitFails) {
  make_history(8, {{5, {{"cost2", "unbootable"}}}});
  const nlohmann::json found = search();
  EXPECT_EQ(sql("SELECT count(*) FROM measurements WHERE value != 100"), 0);
  EXPECT_EQ(found["failures"][0]["first"], commits[5]);
  EXPECT_EQ(found["failures"][0]["kind"], "boot");
}

TEST_F(Lab, AKernelThatDiesInARunPanickedButACutConnectionBlamesNobody) {
  make_history(8, {{5, {{"cost2", "dies"}}}});
  vm::write_file(home() / "lab/cut", "");
  const nlohmann::json found = search();
  ASSERT_EQ(found["failures"].size(), 1U);
  EXPECT_EQ(found["failures"][0]["first"], commits[5]);
  EXPECT_EQ(found["failures"][0]["kind"], "panic");
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome = 'host'"), 1);
}

TEST_F(Lab, AKernelThatCannotHandOverDoesNotMakeTheNextOneFail) {
  make_history(4, {{0, {{"cost2", "cannot-hand-over"}}}, {2, {{"cost2", ""}}}});
  EXPECT_TRUE(search()["failures"].empty());
  EXPECT_EQ(sql("SELECT count(*) FROM runs WHERE outcome != 'ok'"), 0);
}

TEST_F(Lab, ItIsGivenBackAfterCtrlCAndAfterAKillByTheNextCommand) {
  make_history(2);
  config.workload_command = R"sh(touch "$MACHINE/measuring"; sleep 60)sh";
  for (const int signal : {SIGINT, SIGKILL}) {
    vm::Process search = start({"run", "old..new"});
    ASSERT_TRUE(eventually([&] { return std::filesystem::remove(home() / "lab/measuring"); }));
    ::kill(search.id(), signal);
    ASSERT_TRUE(search.wait(std::chrono::minutes(1)));
    EXPECT_EQ(is_given_back(), signal == SIGINT);
  }
  culprit({"gc"});
  EXPECT_TRUE(is_given_back());
}

TEST_F(Lab, LikeMachinesWorkSideBySideAndACommitMeetsItsParentOnOne) {
  make_history(32, {{21, {{"cost", "150\n"}}}});
  config.machine = "kind = \"ssh\"\nhost = [\"lab\", \"slower\"]";
  config.workload_command =
      R"sh(sleep 0.3; awk -v m="$MACHINE" '/^cost/ { print "value", $2 * (m ~ /slower$/ ? 1.2 : 1) }' "$MACHINE/running")sh";
  EXPECT_THAT(culprits_in(search()), ElementsAre(commits[21]));
  EXPECT_EQ(sql("SELECT count(DISTINCT host) FROM runs"), 2);
  EXPECT_EQ(sql("SELECT count(*) FROM (SELECT 1 FROM runs GROUP BY probe_id HAVING count(DISTINCT "
                "host) > 1)"),
            0);
  vm::write_file(home() / "slower/cpu", "another");
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "not alike"));
}

TEST_F(Lab, AnotherMachineUnderTheSameNameIsAnotherSeries) {
  make_history(2);
  search();
  vm::write_file(home() / "lab/cpu", "another");
  search();
  EXPECT_EQ(sql("SELECT count(DISTINCT series) FROM measurements"), 2);
}

TEST_F(Lab, FilesAndTheConsoleComeBackWithTheLog) {
  make_history(1);
  config.workload_command += "\necho samples >\"$CULPRIT_KEEP/perf.data\"; sleep 0.3";
  config.machine += "\nconsole = 'echo \"the console of $CULPRIT_HOST\"; sleep 60'";
  ASSERT_TRUE(culprit({"doctor", "--runs", "1"}).exit.ok());
  const std::string log = culprit({"log", "new"}).out;
  EXPECT_THAT(log, HasSubstr("the console of lab"));
  const std::size_t start = log.find("are in ") + 7;
  EXPECT_EQ(
      vm::run({.arguments = {"tar", "-xOf", log.substr(start, log.find('\n', start) - start)}}).out,
      "samples\n");
}

TEST_F(Lab, ItRefusesItsOwnHostAnUnknownKeyAndFilesOutsideItsFolder) {
  make_history(1);
  use_ssh("#!/bin/sh\nfor last; do :; done\nexec sh -c \"${last#*sudo -n) }\"\n");
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "the machine that culprit runs on"));
  use_ssh("#!/bin/sh\necho Host key verification failed. >&2; exit 255\n");
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "must work without a question"));
  config.workload = R"(files = [{ from = "culprit.toml", to = "/etc/passwd" }])";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "Make that `to` relative"));
  config.machine = "kind = \"ssh\"\nhost = \"-oProxyCommand=true\"";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "not one machine's name"));
}

TEST_F(Lab, AnUnreachableMachineGetsAPowerCycleAndThenIsTheHostsFault) {
  make_history(1);
  use_ssh("#!/bin/sh\necho No route to host >&2; exit 255\n");
  config.machine += "\nboot_timeout = \"0.1s\"\npower_cycle = 'echo \"$CULPRIT_HOST\" >>cycled'";
  const vm::Output output = culprit({"run", "old..new"});
  EXPECT_EQ(output.exit.code, 4);
  EXPECT_THAT(output.err, HasSubstr("No route to host"));
  EXPECT_EQ(vm::read_file(home() / "cycled"), "lab\n");
}

}  // namespace
}  // namespace culprit::e2e

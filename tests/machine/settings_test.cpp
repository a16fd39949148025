#include <functional>

#include "machine/cache_entry.h"
#include "machine/conditions.h"
#include "machine_fixture.h"
#include "model/errors.h"

namespace culprit::machine {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class MachineSettings : public MachineFixture {
 protected:
  std::string complaint() {
    settings.workloads = {workload};
    try {
      tested()->check();
    } catch (const model::InputError& error) {
      return error.what();
    }
    return "none";
  }

  model::Facts facts() const {
    model::Facts all = tested()->facts();
    all.merge(tested()->workload_facts(workload));
    return all;
  }

  bool starts_a_series(const std::function<void()>& change) const {
    const model::Facts before = facts();
    change();
    return facts() != before;
  }
};

TEST_F(MachineSettings, EachMistakeIsNamedWithItsFix) {
  EXPECT_EQ(complaint(), "none");
  machine.cpu_model = "pentium9";
  EXPECT_THAT(complaint(), HasSubstr("pentium9"));
  machine.disk_model = "floppy";
  EXPECT_THAT(complaint(), HasSubstr("disk_model"));
  machine.qemu = "no-such-qemu";
  EXPECT_THAT(complaint(), HasSubstr("install qemu-system-x86"));
  machine.pin = {1000};
  EXPECT_THAT(complaint(), HasSubstr("CPU 1000"));
  machine.pin = {};
  settings.build = config::Build{.system = vm::Os::Linux};
  workload.programs = {"no-such-program"};
  EXPECT_THAT(complaint(), HasSubstr("cannot find no-such-program"));
  settings.executor.kind = config::ExecutorKind::Slurm;
  EXPECT_EQ(complaint(), "none");
  machine.image = folder / "missing.img";
  EXPECT_THAT(complaint(), HasSubstr("machine.image names"));
  workload.files = {{folder / "missing", "missing"}};
  EXPECT_THAT(complaint(), HasSubstr("workload.files names"));
}

TEST_F(MachineSettings, KvmThatWasAskedForMustWork) {
  machine.accel = config::Accel::Kvm;
  machine.qemu = script("qemu", "exit 1");
  EXPECT_THAT(complaint(), HasSubstr("set it to \"tcg\""));
}

TEST_F(MachineSettings, ASeriesFollowsContentsAndNotNamesOrTimeouts) {
  machine.qemu = script("qemu", "echo version 1");
  workload.programs = {script("tool", "true")};
  vm::write_file(folder / "tree/file", "one");
  workload.files = {{folder / "tree", "tree"}};

  EXPECT_TRUE(starts_a_series([&] { script("qemu", "echo version 2"); }));
  EXPECT_TRUE(starts_a_series([&] { script("tool", "false"); }));
  EXPECT_TRUE(starts_a_series([&] { vm::write_file(folder / "tree/file", "two"); }));
  EXPECT_TRUE(starts_a_series([&] { machine.clock = config::Clock::Instructions; }));
  EXPECT_TRUE(starts_a_series([&] { machine.network_card = "e1000"; }));
  EXPECT_TRUE(starts_a_series([&] { workload.env["EMPTY"] = ""; }));
  EXPECT_FALSE(starts_a_series([&] {
    workload.name = "renamed";
    workload.timeout *= 2;
    machine.boot_timeout *= 2;
    workload.metrics.emplace_back();
    std::filesystem::rename(folder / "tree", folder / "moved");
    workload.files = {{folder / "moved", "tree"}};
  }));
}

TEST_F(MachineSettings, UnderKvmTheHostsKernelIsPartOfTheSeries) {
  machine.qemu = script("qemu", "echo version 1");
  EXPECT_FALSE(facts().contains("host kernel"));
  machine.accel = config::Accel::Kvm;
  EXPECT_TRUE(facts().contains("host kernel"));
}

TEST_F(MachineSettings, AConsoleWorkloadAndItsMachineMustFit) {
  machine.os = vm::Os::Other;
  EXPECT_THAT(complaint(), HasSubstr("console = { ready"));
  workload.console = vm::Console{.ready = "> "};
  EXPECT_EQ(complaint(), "none");
  EXPECT_TRUE(starts_a_series([&] { workload.console->until = "done"; }));
  EXPECT_TRUE(starts_a_series([&] { workload.intervals["boot"]; }));
  machine.kind = config::MachineKind::Host;
  EXPECT_THAT(complaint(), HasSubstr("need kind = \"qemu\""));
}

TEST_F(MachineSettings, OnAClusterTheSubmittingHostDoesNotMatter) {
  settings.executor.kind = config::ExecutorKind::Slurm;
  machine.qemu = script("qemu", "echo version 1");
  workload.programs = {script("tool", "true")};
  EXPECT_FALSE(facts().contains("host CPU"));
  EXPECT_FALSE(starts_a_series([&] {
    script("qemu", "echo version 2");
    script("tool", "false");
  }));
}

TEST_F(MachineSettings, AreDescribedInALine) {
  machine.clock = config::Clock::Instructions;
  EXPECT_THAT(tested()->description(),
              HasSubstr("QEMU x86_64 (TCG, instruction clock), 1 CPU, 256"));
}

TEST_F(MachineSettings, NoiseOnTheHostIsNamedWithItsCure) {
  EXPECT_THAT(noise_sources_in(vm::read_host_state(folder), 4), IsEmpty());
  vm::write_file(folder / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "powersave\n");
  vm::write_file(folder / "sys/devices/system/cpu/intel_pstate/no_turbo", "0\n");
  vm::write_file(folder / "proc/loadavg", "7.50 1.00 1.00 1/100 1\n");
  EXPECT_THAT(
      noise_sources_in(vm::read_host_state(folder), 4),
      ElementsAre(HasSubstr("cpupower"), HasSubstr("no_turbo"), HasSubstr("7.5 on 4 CPUs")));
}

TEST_F(MachineSettings, TheRunCacheForgetsWhatNoRunHasUsedForAWeek) {
  const auto make = [&](const char* name, int days_ago) {
    CacheEntry entry(request.cache, "test", {{"name", name}});
    entry.publish();
    std::filesystem::last_write_time(
        entry.folder().string() + ".ready",
        std::filesystem::file_time_type::clock::now() - std::chrono::days(days_ago));
    return entry.folder();
  };
  const auto recent = make("recent", 6);
  const auto old = make("old", 8);
  make("new", 0);
  EXPECT_TRUE(std::filesystem::exists(recent));
  EXPECT_FALSE(std::filesystem::exists(old));
}

}  // namespace
}  // namespace culprit::machine

#include <gmock/gmock.h>

#include <filesystem>

#include "preset_fixture.h"

namespace culprit::workloads {
namespace {

std::filesystem::path examples_folder() { return CULPRIT_SOURCE_DIR "/docs/examples"; }

/// What can be run of docs/examples without the systems' trees and images.
class Examples : public PresetFixture {
 protected:
  config::Settings example(const std::string& name, const std::string& variant = {}) const {
    return config::parse(vm::read_file(examples_folder() / name), settings.file, variant);
  }

  void choose_smallest(const config::Workload& chosen) {
    workload = chosen;
    workload.files.clear();
    workload.timeout = std::chrono::minutes(5);
    for (const auto& [option, value] :
         std::map<std::string, std::string>{{"FILES", "2"},
                                            {"FUNCTIONS", "1"},
                                            {"DURATION", "0.01"},
                                            {"SECONDS", "1"},
                                            {"SIZE", "262144"},
                                            {"DIGEST_SIZE", "1000"},
                                            {"SOURCE", "src"},
                                            {"PORT", unused_port()}}) {
      workload.env["OPTION_" + option] = value;
    }
    if (workload.download) {
      workload.download->bytes = 262144;
    }
  }

  void use_packaged_kernel(const config::Settings& parsed) {
    machine = parsed.machine;
    machine.os = vm::Os::Linux;
    machine.accel = config::Accel::Tcg;
    request.artifact = culprit::machine::packaged_kernel();
    choose_smallest(parsed.workloads.at(0));
  }
};

TEST_F(Examples, AllParse) {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(examples_folder())) {
    if (entry.path().extension() == ".toml") {
      EXPECT_FALSE(example(entry.path().filename()).workloads.empty());
      ++count;
    }
  }
  EXPECT_GE(count, 4U);
}

TEST_F(Examples, LinuxCompilesInAGuest) {
  use_packaged_kernel(example("linux.toml"));
  EXPECT_GT(figures()["sys"], 0);
}

TEST_F(Examples, NetBsdBuildsAStandInRelease) {
  std::filesystem::create_directories(folder / "src/sys/arch");
  script("src/build.sh", R"([ "$1 $2 $3 $4 $6" = "-U -j 24 -O release" ] && touch "$5/sets")");
  choose_smallest(example("netbsd-release-build.toml").workloads.at(0));
  EXPECT_GT(figures()["real"], 0);
}

TEST_F(Examples, FreeBsdWorkloadsRunOnTheHost) {
  script("iperf/configure", R"(printf 'install:\n\t@:\n' > Makefile)");
  std::map<std::string, double> all;
  for (const config::Workload& chosen : example("freebsd-14-to-15.toml").workloads) {
    choose_smallest(chosen);
    all.merge(figures());
  }
  EXPECT_GT(all["execve"], 0);
  EXPECT_THAT(all["throughput"], ::testing::AllOf(::testing::Gt(0), ::testing::Lt(10000)));
  EXPECT_TRUE(all.contains("user"));
}

TEST_F(Examples, DownloadRunsThroughBothCards) {
  for (const char* variant : {"intel", "realtek"}) {
    use_packaged_kernel(example("download-network-cards.toml", variant));
    EXPECT_GT(figures()["throughput"], 0) << variant;
    EXPECT_THAT(log(), ::testing::HasSubstr(machine.network_card));
  }
}

}  // namespace
}  // namespace culprit::workloads

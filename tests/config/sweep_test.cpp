#include <gmock/gmock.h>

#include "config/metric_reader.h"
#include "config_text.h"

namespace culprit::config {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Sweep, EachCombinationIsAWorkload) {
  const auto workloads =
      parsed("[workload]\npreset = 'sysbench'\nsweep = { Threads = [1, '50%'], N = 'a' }")
          .workloads;
  EXPECT_THAT(workloads, ElementsAre(Field(&Workload::name, "sysbench[Threads=1,N=a]"),
                                     Field(&Workload::name, "sysbench[Threads=50%,N=a]")));
  EXPECT_EQ(workloads[0].env.at("OPTION_THREADS"), "1");
  EXPECT_EQ(workloads[0].env.at("N"), "a");
  EXPECT_EQ(workloads[1].cpu_shares.at("OPTION_THREADS"), 50U);
}

TEST(Sweep, MistakesNameTheirCure) {
  for (const auto& [keys, words] : std::map<std::string, std::string>{
           {"sweep = { N = [] }", "List some"},
           {"sweep = { N = [1, 1] }", "twice"},
           {"sweep = { N = ['0%'] }", "share of the CPUs"},
           {"sweep = { N = ['a]'] }", "short name"},
           {"sweep = { 'a b' = [1] }", "letters, digits"},
           {"sweep = { N = [1] }\nenv = { N = 2 }", "Remove it there"},
           {"sweep = { A = [1,2,3,4,5], B = [1,2,3,4,5], C = [1,2,3] }", "64 points"},
           {"repeats = 2\n[[metric]]\nname = 'instructions'", "Remove `repeats`"},
           {"[machine]\npackages = 'gcc make'", "Write a list"},
           {"[machine]\npackages = 'gcc'\nimage = 'a'", "its own programs"},
           {"[machine]\npackages = 'gcc'\nroot = 'a'", "Remove one"},
           {"[machine]\nkind = 'host'\nshare_boots = true", "nothing boots"},
           {"[variant.a]\nmachine.share_boots = true", "Move this"}}) {
    EXPECT_THAT(refusal_of(with_workload(keys)), HasSubstr(words)) << keys;
  }
}

TEST(Packages, OnlyALinuxGuestWithoutAnImageGetsThoseOfItsPresets) {
  const auto packages = [](const std::string& preset, const std::string& machine) {
    return parsed("workload.preset = '" + preset + "'\n[machine]\n" + machine)
        .machine.root.packages;
  };
  EXPECT_THAT(packages("hackbench", "packages = 'GCC'"), ElementsAre("gcc", "rt-tests"));
  EXPECT_THAT(packages("hackbench", "kind = 'host'"), IsEmpty());
  EXPECT_THAT(packages("hackbench", "image = 'a'"), IsEmpty());
  EXPECT_THAT(packages("iperf3", ""), IsEmpty());
  EXPECT_THAT(packages("iperf3", "packages = 'gcc'"), ElementsAre("gcc", "iperf3"));
}

TEST(SharedBoots, NeedFilesThatDoNotClash) {
  EXPECT_THAT(refusal_of("machine.share_boots = true\n[[workload]]\ncommand = 'a'\nfiles = 'a/x'\n"
                         "[[workload]]\nname = 'b'\ncommand = 'b'\nfiles = 'b/x'"),
              HasSubstr("another file called \"x\""));
}

TEST(Samples, MakeOneFigureOrNone) {
  const MetricReader reader(
      parsed(with_workload("[[metric]]\nname = 'm'\nregex = 'took (\\S+)'")).workloads[0]);
  const Reading mean = reader.read({{.out = "took 1 s"}, {.out = "took 3000 ms"}})[0];
  EXPECT_DOUBLE_EQ(mean.value, 2);
  EXPECT_NEAR(mean.scatter, 0.707, 0.001);
  EXPECT_FALSE(reader.read({{.out = "took 1 s"}, {.out = ""}})[0].has_value());
  EXPECT_THAT(reader.read({{.out = "took 1 s"}, {.out = "took 1 MB"}})[0].cause,
              HasSubstr("two samples"));
}

}  // namespace
}  // namespace culprit::config

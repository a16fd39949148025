#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdlib>

#include "config/document.h"
#include "config_text.h"
#include "vm/host/files.h"

namespace culprit::config {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

constexpr std::string_view whole_config = R"([source]
repo = "../linux"
range = "v6.1..v6.6"
branch = "master"

[build]
system = "linux"
base_config = "defconfig"
fragments = ["my.config"]
modules = false

[machine]
kind = "qemu"
accel = "tcg"
clock = "instructions"
memory = "512M"

[workload]
command = """
cd /src
make"""
timeout = "1h 30m"

[[metric]]
name = "sys"
better = "higher"

[search]
threshold = "7%"
confidence = "99.9%"
resolution = "10%"
jobs = 4
build_cost = 5
seed = 12
)";

void expect_whole_config(const std::string& text) {
  const Settings settings = parsed(text);
  EXPECT_EQ(settings.source.repo, "/linux");
  EXPECT_EQ(settings.source.range, "v6.1..v6.6");
  EXPECT_EQ(settings.source.branch, "master");
  EXPECT_EQ(settings.build->system, vm::Os::Linux);
  EXPECT_EQ(settings.build->base_config, "defconfig");
  EXPECT_THAT(settings.build->fragments, ElementsAre("/project/my.config"));
  EXPECT_FALSE(settings.build->modules);
  EXPECT_EQ(settings.machine.accel, Accel::Tcg);
  EXPECT_EQ(settings.machine.clock, Clock::Instructions);
  EXPECT_EQ(settings.machine.memory, 512U << 20U);
  const Workload& workload = settings.workloads.at(0);
  EXPECT_EQ(workload.command, "cd /src\nmake");
  EXPECT_EQ(workload.timeout, std::chrono::minutes(90));
  const model::Metric& metric = workload.metrics.at(0).judged;
  EXPECT_EQ(metric.name, "sys");
  EXPECT_TRUE(metric.higher_is_better);
  EXPECT_DOUBLE_EQ(metric.threshold, 0.07);
  EXPECT_DOUBLE_EQ(settings.search.confidence, 0.999);
  EXPECT_DOUBLE_EQ(settings.search.resolution, 0.1);
  EXPECT_EQ(settings.search.jobs, 4U);
  EXPECT_EQ(settings.search.build_cost, 5);
  EXPECT_EQ(settings.search.seed, 12U);
  EXPECT_EQ(parsed(settings.text).text, settings.text);
}

std::string respelled(const std::vector<std::pair<std::string, std::string>>& changes) {
  std::string text(whole_config);
  for (const auto& [from, to] : changes) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
      text.replace(at, from.size(), to);
    }
  }
  return text;
}

TEST(Settings, ReadsTheContractKeys) { expect_whole_config(std::string(whole_config)); }

TEST(Settings, ReadsAnyLineEndsAndMarks) {
  expect_whole_config(respelled({{"\n", "\r\n"}}));
  expect_whole_config(respelled({{"\n", "\r"}}));
  expect_whole_config("\xEF\xBB\xBF" + respelled({{" = ", "\u00a0= "}}));
  expect_whole_config("# caf\xE9, in Latin-1\n" + std::string(whole_config));
}

TEST(Settings, MendsNothingInsideAString) {
  const std::string script = "a=True\u00a0 # b=FALSE";
  for (const std::string quote : {"'", "\"", "'''", R"(""")"}) {
    const Workload workload =
        parsed(fmt::format("[workload] # it's\ncommand = {0}{1}{0}\nnetwork =\u00a0True\n\x1A",
                           quote, script))
            .workloads.at(0);
    EXPECT_EQ(workload.command, script);
    EXPECT_TRUE(workload.needs_network);
  }
}

TEST(Settings, ReadsUtf16) {
  std::string little;
  std::string big;
  for (const char c : respelled({{"\n", "\r\n"}})) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  expect_whole_config("\xFF\xFE" + little);
  expect_whole_config("\xFE\xFF" + big);
  expect_whole_config(little);
  expect_whole_config(big);
}

TEST(Settings, ReadsValuesAsPeopleTypeThem) {
  expect_whole_config(respelled({{"\"linux\"", "\"Linux\""},
                                 {"tcg", "TCG"},
                                 {"instructions", " Instructions "},
                                 {"false", "False"},
                                 {"sys\"", "SYS\""},
                                 {"higher", "HIGHER"},
                                 {"512M", "0.5 gib"},
                                 {"1h 30m", "90 Minutes"},
                                 {"7%", "7 %"},
                                 {"99.9%", "99,9%"},
                                 {"\"10%\"", "0.1"},
                                 {"= 4", "= \"4\""},
                                 {"[\"my.config\"]", "\"./my.config\""}}));
}

TEST(Settings, HasDefaults) {
  const Settings settings = parsed(with_workload("[build]\ncommand = 'make'"));
  EXPECT_EQ(settings.source.repo, "/project");
  EXPECT_EQ(settings.workloads.at(0).metrics.at(0).judged.name, "sys");
  EXPECT_EQ(settings.workloads.at(0).metrics.at(0).judged.threshold, 0.05);
  EXPECT_FALSE(parsed(with_workload("")).build);
}

TEST(Settings, KeepsUrlsAndExpandsTheHomeFolder) {
  for (const std::string url : {"https://example.org/a.git", "git@example.org:a.git"}) {
    EXPECT_EQ(parsed(with_workload("[source]\nrepo = '" + url + "'")).source.repo, url);
  }
  setenv("HOME", "/home/someone", 1);
  EXPECT_EQ(parsed(with_workload("[source]\nrepo = '~/src/'")).source.repo, "/home/someone/src");
}

TEST(Settings, LaysAVariantOverTheFile) {
  const std::string text = with_workload(R"(
[build]
command = "make"
env = { A = 1, B = 2 }
[machine]
cpus = 2
pin = ["4-5", 1]
[variant.slow]
machine.network_card = "RTL8139"
build.env.B = "3"
[variant.fast]
machine.cpus = 8
)");
  const Settings slow = parsed(text, "slow");
  EXPECT_THAT(slow.variants, ElementsAre("slow", "fast"));
  EXPECT_EQ(slow.machine.network_card, "rtl8139");
  EXPECT_EQ(slow.machine.cpus, 2U);
  EXPECT_THAT(slow.machine.pin, ElementsAre(1, 4, 5));
  EXPECT_THAT(slow.build->env, ElementsAre(Pair("A", "1"), Pair("B", "3")));
  EXPECT_EQ(parsed(text, "fast").machine.cpus, 8U);
  EXPECT_EQ(parsed(text).machine.cpus, 2U);
  EXPECT_THAT(refusal_of(text, "fats"), HasSubstr("Did you mean \"fast\"?"));
}

TEST(Settings, LaysRangesOverTheBuildInOrder) {
  const Settings settings = parsed(with_workload(R"(
[build]
system = "linux"
compiler = "gcc"
patches = ["all.patch"]
make_variables = { V = 0, W = 0 }
[[build.range]]
commits = "..v4.19"
compiler = "gcc-8"
patches = ["old.patch"]
[[build.range]]
commits = "..v4.4"
compiler = "gcc-5"
make_variables.W = 1
)"));
  const Build both = with_ranges(*settings.build, std::array<std::size_t, 2>{0, 1});
  EXPECT_EQ(both.compiler, "gcc-5");
  EXPECT_THAT(both.patches, ElementsAre("/project/all.patch", "/project/old.patch"));
  EXPECT_THAT(both.make_variables, ElementsAre(Pair("V", "0"), Pair("W", "1")));
  EXPECT_TRUE(both.ranges.empty());
  EXPECT_EQ(with_ranges(*settings.build, {}).compiler, "gcc");
}

TEST(Settings, NamesTheLineTheCauseAndTheFix) {
  struct Case {
    std::string text;
    int line;
    std::string words;
  };
  const std::vector<Case> cases{
      {"[source]\nrnage = 'a..b'", 4, "source.rnage: unknown key. Did you mean \"range\"?"},
      {"[serach]\njobs = 1", 3, "unknown section. Did you mean \"search\"?"},
      {"[[metrics]]\nname = 'sys'", 3, "Did you mean \"metric\"?"},
      {"[build]\ncomand = 'make'", 4, "Did you mean \"command\"?"},
      {"[search]\nzebra = 1", 4, "Choose from: threshold, confidence"},
      {"[machine]\naccel = 'kmv'", 4, "Did you mean \"kvm\"?"},
      {"[search]\nthreshold = 5", 4, "with its sign"},
      {"[search]\nthreshold = '0%'", 4, "above zero"},
      {"[search]\nconfidence = '100%'", 4, "below 100%"},
      {"[search]\njobs = -1", 4, "from 1 to 1024"},
      {"[search]\nbuild_cost = nan", 4, "not a number"},
      {"timeout = 'soon'", 3, "not a duration"},
      {"timeout = 2h", 3, "Put the value in quotes"},
      {"setup = \u201cmake\u201d", 3, "curly quotes"},
      {"setup = 'caf\xE9'", 3, "Save the file as UTF-8"},
      {"setup = ['a', 'b']", 3, "one value"},
      {"command = 'again'", 3, "once"},
      {"env = { 'A B' = 1 }", 3, "cannot name a variable"},
      {"[[metric]]\nregex = \"(\\d+)\"", 4, "single quotes"},
      {"[machine]\nmemory = 512", 4, "with its unit"},
      {"[machine]\npin = '3-1'", 4, "list of CPUs"},
      {"[source]\nrange = 'v6.1'", 4, "OLD..NEW"},
      {"[build]\njobs = 2", 3, "how to build"},
      {"[build]\nsystem = 'linux'\ncommand = 'make'", 5, "either a system or a command"},
      {"[build]\ncommand = 'make'\nfragments = ['a']", 5, "would ignore it"},
      {"[build]\ncommand = 'make'\n[[build.range]]\npatches = 'a'", 5, "names no commits"},
      {"[machine]\naccel = 'kvm'\nclock = 'instructions'", 5, "KVM cannot count"},
      {"[machine]\nkind = 'host'\ncpus = 2", 5, "needs kind = \"qemu\""},
      {"[machine]\nkind = 'command'", 3, "Add run ="},
      {"[machine]\npower_cycle = 'x'", 4, "Add kind = \"command\""},
      {"[executor]\nkind = 'slurm'", 3, "Add shared_dir"},
      {"[variant.a]\nmachine.cpu = 2", 4, "variant.a.machine.cpu: unknown key"},
      {"[variant.a]\nsearch.jobs = 2", 4, "Choose from: build, machine."},
      {"download = { size = '1M', rate = '1 Mbit/s' }\n[machine]\nclock = 'instructions'", 5,
       "Set clock = \"real\""},
  };
  for (const auto& [text, line, words] : cases) {
    const std::string message = refusal_of(with_workload(text));
    EXPECT_THAT(message, HasSubstr("culprit.toml:" + std::to_string(line) + ": ")) << text;
    EXPECT_THAT(message, HasSubstr(words)) << text;
  }
  EXPECT_THAT(refusal_of(""), HasSubstr("nothing to run"));
}

TEST(Settings, KeepsEscapeSequencesOutOfMessages) {
  EXPECT_THAT(refusal_of(with_workload(R"(timeout = "\u001b[2J")")),
              ::testing::Not(HasSubstr("\x1b")));
}

TEST(Settings, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(refusal_of(std::string(max_config_size + 1, '#')), HasSubstr("larger than 1"));
  std::string deep = "[a";
  while (deep.size() < max_config_size / 2) {
    deep += ".a";
  }
  EXPECT_THAT(refusal_of(deep + "]"), HasSubstr("more than 32 parts"));
  EXPECT_THAT([] { load("/dev/zero"); }, ThrowsMessage<model::InputError>(HasSubstr("larger")));
}

TEST(Settings, LoadChecksThatFilesExist) {
  const vm::TemporaryFolder folder;
  const auto file = folder.path() / "culprit.toml";
  EXPECT_THAT([&] { load(file); }, ThrowsMessage<model::InputError>(HasSubstr("culprit init")));
  vm::write_file(file, with_workload("[build]\nsystem='linux'\nbase_config='mine'\npatches='fix'"));
  EXPECT_THAT([&] { load(file); },
              ThrowsMessage<model::InputError>(HasSubstr(":6: build.patches: cannot find")));
  vm::write_file(folder.path() / "fix", "");
  EXPECT_EQ(load(file).build->base_config, "mine");
  vm::write_file(folder.path() / "mine", "");
  EXPECT_EQ(load(file).build->base_config, folder.path() / "mine");
}

}  // namespace
}  // namespace culprit::config

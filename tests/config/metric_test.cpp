#include <gmock/gmock.h>

#include "config/metric_reader.h"
#include "config_text.h"
#include "vm/host/bounded_text.h"
#include "vm/host/files.h"

namespace culprit::config {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

Workload first_workload(const std::string& text) { return parsed(text).workloads.at(0); }

Reading first_reading(const Workload& workload, const std::string& out,
                      const std::optional<model::Times>& times = {}) {
  return MetricReader(workload).read(out, "", times).at(0);
}

TEST(Metrics, PreferPrintedTimesToMeasuredOnes) {
  const Workload workload = first_workload(with_workload("[[metric]]\nname = 'User'\nunit = 'ms'"));
  const model::Times measured{.real = 9, .user = 8, .sys = 7};
  EXPECT_EQ(first_reading(workload, "real 3\nuser 2\nsys 1\n", measured).value, 2000);
  EXPECT_EQ(first_reading(workload, "", measured).value, 8000);
  EXPECT_THAT(first_reading(workload, "").message, HasSubstr("time -p"));
}

TEST(Metrics, SayWhereAndWhyThereIsNoValue) {
  const Workload workload = first_workload(with_workload("[[metric]]\nname='a'\nregex='a=(.*)'"));
  const Reading missing = first_reading(workload, "b=1");
  EXPECT_EQ(missing.state, Reading::State::Missing);
  EXPECT_THAT(missing.message,
              HasSubstr("culprit.toml:3: metric \"a\": the regex 'a=(.*)' matches"));
  const Reading garbled = first_reading(workload, "a=\x1b]0;title\a\a\x9b");
  EXPECT_EQ(garbled.state, Reading::State::Problem);
  EXPECT_THAT(garbled.message, ::testing::Not(HasSubstr("\x1b")));
}

TEST(Metrics, FollowAUnitThatChangesBetweenRuns) {
  const Workload workload = first_workload(
      with_workload("[[metric]]\nname='a'\nregex='Speed = ([0-9.]+)'\nbetter='higher'"));
  const auto in_bytes = [&](const std::string& out) {
    return in_unit(first_reading(workload, out), "bytes/second");
  };
  EXPECT_EQ(in_bytes("Speed = 2 MiB/second").value, 2097152);
  EXPECT_FALSE(why_unlike(in_bytes("Speed = 2 MiB/second"), in_bytes("Speed = 2 KiB/second")));
  EXPECT_TRUE(why_unlike(in_bytes("Speed = 2 MiB/second"), in_bytes("Speed = 2 ms")));
  EXPECT_TRUE(why_unlike(in_bytes("Speed = 2 MiB/second"), in_bytes("Speed = 2")));
}

Workload with_metric(const std::string& keys) {
  return first_workload(with_workload("[[metric]]\nname = 'a'\n" + keys));
}

TEST(Metrics, ReadThroughMarksColoursAndLineEnds) {
  EXPECT_EQ(
      first_reading(with_metric(R"(regex = '^a: (\d+)$')"), "9%\ra: \x1b[1;32m42\x1b[0m\r\n").value,
      42);
  EXPECT_EQ(first_reading(with_metric("json = 'a'"), "\xEF\xBB\xBF{\"a\": 7}").value, 7);
}

TEST(Metrics, AreMissingWhereTheBenchmarkFailed) {
  const Reading reading =
      first_reading(with_metric("json = 'time'"),
                    R"({"error_occurred": true, "error_message": "no input", "time": 0})");
  EXPECT_EQ(reading.state, Reading::State::Missing);
  EXPECT_THAT(reading.cause, HasSubstr("no input"));
}

/// What is stored of `start`, 5 MiB of other lines, and `end`.
std::string cut_between(const std::string& start, const std::string& end) {
  vm::BoundedText text(vm::output_limit);
  text.append(start);
  for (int line = 0; line < 5120; ++line) {
    text.append(std::string(1023, '.') + "\n");
  }
  text.append(end);
  return text.text();
}

Workload combined_by(const std::string& how) {
  return with_metric("regex = 'v (\\d+)'\n" + (how.empty() ? "" : "combine = '" + how + "'"));
}

TEST(Metrics, AreNotCombinedOverOutputThatWasCut) {
  const std::string both = cut_between("v 1\n", "v 2\n");
  for (const char* how : {"sum", "mean", "median", "min", "max"}) {
    EXPECT_THAT(first_reading(combined_by(how), both).cause, HasSubstr("too long")) << how;
  }
  EXPECT_EQ(first_reading(combined_by("first"), both).value, 1);
  EXPECT_EQ(first_reading(combined_by("last"), both).value, 2);
  EXPECT_FALSE(first_reading(combined_by("first"), cut_between("", "v 2\n")).has_value());
  EXPECT_FALSE(first_reading(combined_by("last"), cut_between("v 1\n", "")).has_value());
  EXPECT_FALSE(MetricReader(combined_by("sum")).read("v 1\n", both, {}).at(0).has_value());
}

TEST(Metrics, AreReadFromWhatACutLeftWhole) {
  EXPECT_EQ(first_reading(combined_by(""), cut_between("", "v 2\n")).value, 2);
  EXPECT_EQ(MetricReader(combined_by("sum")).read("v 1\nv 2", cut_between("", ""), {}).at(0).value,
            3);
  const std::string up_to_cut = std::string((vm::output_limit / 2) - 5, '.') + "\n";
  EXPECT_THAT(first_reading(combined_by(""), cut_between(up_to_cut + "v 1234\n", "")).cause,
              HasSubstr("too long to keep"));
}

TEST(Metrics, InheritFromThePresetByName) {
  const Workload workload = first_workload(
      "[workload]\npreset = 'IPERF3'\n[[metric]]\nname = 'Throughput'\nunit = 'MB/s'\n"
      "threshold = '10%'\nmin_change = '8 Mbit/s'");
  const model::Metric& judged = workload.metrics.at(0).judged;
  EXPECT_TRUE(judged.higher_is_better);
  EXPECT_DOUBLE_EQ(judged.threshold, 0.1);
  EXPECT_DOUBLE_EQ(judged.min_change, 1);
  EXPECT_DOUBLE_EQ(
      first_reading(workload, R"({"end":{"sum_received":{"bits_per_second":8e9}}})").value, 1000);
}

TEST(Metrics, GoToTheWorkloadsThatKnowThem) {
  const Settings settings = parsed(
      "[[workload]]\npreset = 'syscalls'\n[[workload]]\npreset = 'compile'\n"
      "[[workload]]\npreset = 'iperf3'\n"
      "[[metric]]\nname = 'fork'\n[[metric]]\nname = 'real'\nworkload = 'compile'");
  std::vector<std::string> names;
  for (const Workload& workload : settings.workloads) {
    for (const Metric& metric : workload.metrics) {
      names.push_back(workload.name + " " + metric.judged.name);
    }
  }
  EXPECT_THAT(names, ElementsAre("syscalls fork", "compile real", "iperf3 throughput"));
}

TEST(Workloads, RefuseMistakesByLine) {
  const std::string metric = "command = 'true'\n[[metric]]\nname = 'a'\n";
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"preset = 'syscals'",
            ":2: workload.preset: \"syscals\" is not one of its values. Did you mean "
            "\"syscalls\"?"},
           {"preset = './none'", ":2: workload.preset: there is no /project/none/preset.toml"},
           {"preset = 'compile'\ncommand = 'make'", ":3: workload.command: a workload has either"},
           {"preset = 'compile'\noptions.job = 2",
            ":3: workload.options.job: unknown key. Did you mean \"jobs\"?"},
           {"preset = 'compile'\noptions.jobs = 0",
            ":3: workload.options.jobs: \"0\" is not allowed"},
           {"preset = 'download'\noptions.rate = 'fast'",
            ":3: workload.options.rate: \"fast\" is not a rate"},
           {"preset = 'download'\noptions.size = 0", ":3: workload.options.size: "},
           {"preset = 'download'\n[machine]\nclock = 'instructions'", ":4: machine.clock: "},
           {"preset = 'syscalls'\n[[metric]]\nname = 'frok'", "Did you mean \"fork\"?"},
           {"command = 'true'\nfiles = [{ from = 'a', to = '../b' }]", "leaves the working folder"},
           {metric + "regex = 'a'", ":5: metric.regex: the pattern has no group"},
           {metric + "regex = '(?<=a)(.)'", ":5: metric.regex: not a valid pattern"},
           {metric + "regexp = '(a)'", ":5: metric.regexp: unknown key. Did you mean \"regex\"?"},
           {metric + "json = 'a[0'", ":5: metric.json: cannot read the path"},
           {metric + "json = 'a'\nbetter = 'hihger'", "Did you mean \"higher\"?"},
           {metric + "json = 'a'\nworkload = 'defualt'", "Did you mean \"default\"?"},
           {metric + "json = 'a'\nprinted_unit = 'ns'\nunit = 'MB'", ":7: metric.unit: "},
           {metric + "json = 'a'\n[[metric]]\nname = 'A'\njson = 'b'", "already defined"}}) {
    EXPECT_THAT(refusal_of("[workload]\n" + text), HasSubstr(words));
  }
}

TEST(Workloads, AreLimitedInNumberAndNamedOnce) {
  const std::string one = "[[workload]]\ncommand = 'true'\n";
  EXPECT_THAT(refusal_of(one + one), HasSubstr(":3: workload: two workloads are called"));
  std::string many;
  for (int i = 0; i < 256; ++i) {
    many += one + "name = 'w" + std::to_string(i) + "'\n";
  }
  EXPECT_EQ(refusal_of(many), "accepted");
  EXPECT_THAT(refusal_of(many + one), HasSubstr("more than 256 workloads"));
}

TEST(Presets, ComeFromAFolderAsEditorsSaveIt) {
  const vm::TemporaryFolder folder;
  vm::write_file(folder.path() / "mine/run.sh", "\xEF\xBB\xBF#!/bin/sh\r\necho 1\r\n");
  vm::write_file(folder.path() / "mine/data.bin", std::string("\r\n\0", 3));
  vm::write_file(
      folder.path() / "mine/preset.toml",
      "[option.size]\r\nkind = 'size'\r\n[option.mode]\r\nchoices = ['read', 'write']\r\n"
      "default = 'read'\r\n[workload]\r\ncommand = 'run {{size}}'\r\ncheck = 'first'\r\n");
  const auto with = [&](const std::string& more) {
    return parse("[workload]\npreset = './mine'\n" + more, folder.path() / "culprit.toml")
        .workloads.at(0);
  };
  const Workload workload = with("options = { size = '1k', mode = 'WRITE' }\ncheck = 'second'");
  EXPECT_EQ(workload.name, "mine");
  EXPECT_EQ(workload.command, "run 1024");
  EXPECT_EQ(workload.check, "(\nfirst\n)\nsecond");
  EXPECT_THAT(workload.env, ElementsAre(Pair("OPTION_MODE", "write"), Pair("OPTION_SIZE", "1024")));
  EXPECT_THAT(workload.preset_files, ElementsAre(Pair("data.bin", std::string("\r\n\0", 3)),
                                                 Pair("run.sh", "#!/bin/sh\necho 1\n")));
  EXPECT_THAT([&] { with(""); },
              ::testing::ThrowsMessage<model::InputError>(HasSubstr("{ size = ")));

  std::filesystem::resize_file(folder.path() / "mine/data.bin", 17U << 20U);
  EXPECT_THAT([&] { with("options.size = 1"); },
              ::testing::ThrowsMessage<model::InputError>(HasSubstr("limit for a preset")));
}

}  // namespace
}  // namespace culprit::config

// Figures of different shapes are not compared.
#include <fmt/format.h>

#include <random>

#include "project.h"

namespace culprit::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Shapes : public Project {
 protected:
  Shapes() {
    config.build_command = "cp out err \"$CULPRIT_OUT\"";
    config.workload_command = R"(cat "$CULPRIT_OUT/out"; cat "$CULPRIT_OUT/err" >&2)";
  }

  void use_metric(const std::string& keys) { config.metrics = "[[metric]]\nname = \"m\"\n" + keys; }

  /// The output changes at commit 3 of 4.
  vm::Output search_outputs(const std::string& keys, const std::string& before,
                            const std::string& after) {
    use_metric(keys);
    make_history(4, {{0, {{"out", before + "\n"}, {"err", ""}}}, {3, {{"out", after + "\n"}}}});
    return culprit({"run", "old..new"});
  }

  double the_step() const {
    const auto found = report();
    EXPECT_THAT(culprits_in(found), ElementsAre(commits[3]));
    return found.at("steps").at(0).at("change");
  }
};

TEST_F(Shapes, ARateNeedsBetter) {
  EXPECT_TRUE(refused(
      search_outputs(R"(regex = 'speed: (\S+) (\S+)')", "speed: 500 MB/s", "speed: 300 MB/s"),
      "better = \"higher\""));
  config.metrics += "\nbetter = \"higher\"";
  EXPECT_EQ(culprit({"run", "old..new", "--fail-on-regression"}).exit.code, 1);
  EXPECT_EQ(report()["cost"]["runs"], sql("SELECT count(*) FROM runs"));
}

TEST_F(Shapes, SoDoesOneWhoseUnitFollowsItsMargin) {
  EXPECT_TRUE(refused(
      search_outputs(R"(regex = 'thrpt +\d+ +(\S+)')", "pack  thrpt  5  5000.0 ± 12.0  ops/s",
                     "pack  thrpt  5  4000.0 ± 12.0  ops/s"),
      "better"));
}

TEST_F(Shapes, ARowThatVanishesFromASumIsQuoted) {
  const auto output = search_outputs("regex = '^\\w+: (\\d+) (ms)'\ncombine = \"sum\"",
                                     "a: 100 ms\nb: 100 ms", "a: 100 ms\nb: Segmentation fault");
  EXPECT_TRUE(refused(output, "a: 100 ms | b: 100 ms\n"));
  EXPECT_THAT(output.err, HasSubstr(commits[4].substr(0, 12) + ": a: 100 ms\n"));
  EXPECT_TRUE(refused(culprit({"compare", "old", "new"}), "different rows"));
  EXPECT_TRUE(culprit({"run", commits[3] + "..new"}).exit.ok());
}

TEST_F(Shapes, FewerSamplesOfOneRowAreNoOtherShape) {
  search_outputs("regex = 'sample \\d+: (\\S+) (ms)'\ncombine = \"median\"",
                 "sample 1: 100 ms\nsample 2: 100 ms\nsample 3: 100 ms",
                 "sample 1: 120 ms\nsample 2: 120 ms");
  EXPECT_NEAR(the_step(), 0.2, 0.005);
}

TEST_F(Shapes, OneRunThatLacksARowOnlyGivesNoFigure) {
  config.workload_command =
      "echo >> runs; [ $(wc -l < runs) = 5 ] || echo b: 100 ms; " + config.workload_command;
  search_outputs("regex = '^\\w+: (\\d+) (ms)'\ncombine = \"sum\"", "a: 100 ms", "a: 140 ms");
  EXPECT_NEAR(the_step(), 0.2, 0.005);
}

TEST_F(Shapes, AUnitInAHeadingMustStay) {
  EXPECT_TRUE(refused(search_outputs(R"(regex = '^test_pack +(\S+)')",
                                     "Name (time in us)  Mean\n----\ntest_pack  950.0",
                                     "Name (time in ms)  Mean\n----\ntest_pack  1.14"),
                      "(time in us)"));
}

TEST_F(Shapes, OtherFiguresAndTheirUnitsDoNotMatter) {
  search_outputs(R"(regex = 'allocs: (\d+)')", "time (ms): 900\ntook 900 ms, allocs: 3",
                 "time (s): 1\nsize (MB): 2\ntook 1.2 s, allocs: 4");
  EXPECT_NEAR(the_step(), 1.0 / 3, 0.005);
}

TEST_F(Shapes, AUnitMustKeepItsKind) {
  EXPECT_TRUE(refused(search_outputs(R"(regex = 'cost (\S+) (\S+)')", "cost 3 ms", "cost 4 MB"),
                      "different units"));
}

TEST_F(Shapes, ATimeInWordsIsReadWhole) {
  search_outputs(R"(regex = 'completed in (\S+) (\w+)')", "completed in 1 min, 5.00 secs",
                 "completed in 1 min, 31.00 secs");
  EXPECT_NEAR(the_step(), 0.4, 0.005);
}

TEST_F(Shapes, ARateThatTurnsUpsideDownIsRefused) {
  EXPECT_TRUE(refused(search_outputs("regex = ', +([\\d.]+)'\nbetter = \"higher\"",
                                     "[00:32<00:00,  1.25it/s]", "[01:04<00:00,  1.60s/it]"),
                      "s/it"));
}

TEST_F(Shapes, AThinSpaceSetsOffThousands) {
  search_outputs(R"(regex = '([\d.]+) ms')", "took 950 ms", "took 1\u202f140 ms");
  EXPECT_NEAR(the_step(), 0.2, 0.005);
}

TEST_F(Shapes, APlainSpaceMayToo) {
  EXPECT_TRUE(refused(search_outputs(R"(regex = '([\d.]+) ms')", "took 950 ms", "took 1 140 ms"),
                      "took 1 140 ms"));
}

TEST_F(Shapes, MegabytesAndKilobytesNeedTheirSize) {
  EXPECT_TRUE(refused(search_outputs("regex = 'sec: +(\\S+)'\nbetter = \"higher\"",
                                     "Transfer/sec:  0.90MB", "Transfer/sec:  868.00KB"),
                      "kilo = 1024"));
  config.metrics += "\nkilo = 1024";
  search();
  EXPECT_NEAR(the_step(), 868 / (0.9 * 1024) - 1, 0.002);
}

TEST_F(Shapes, APrintedTimeIsNotComparedWithAMeasuredOne) {
  make_history(
      1, {{0, {{"out", ""}, {"err", ""}}}, {1, {{"err", "real 0.01\nuser 0.00\nsys 0.00\n"}}}});
  config.metrics = "[[metric]]\nname = \"real\"";
  EXPECT_TRUE(refused(culprit({"run", "old..new"}), "culprit's own timing"));
}

TEST_F(Shapes, TheLastOfTwoStreamsIsNotKnown) {
  config.workload_command = "echo value 500 >&2; " + config.workload_command;
  EXPECT_TRUE(refused(
      search_outputs("regex = 'value (\\d+)'\ncombine = \"last\"", "value 100", "value 120"),
      "2>&1"));
}

/// How a real benchmark prints rows, with {n} for a row's name, {v} for its value and {u} for the
/// unit.
struct Benchmark {
  std::string heading;
  std::string row;
  std::string metric;
  std::vector<std::pair<std::string, double>> units;  ///< With what each is worth.
};

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<std::pair<std::string, double>> times{
      {"ns", 1e-3}, {"us", 1}, {"ms", 1e3}};
  static const std::vector<Benchmark> all{
      // pytest-benchmark, sysbench, fio, JMH, Go, Google Benchmark twice, hyperfine, wrk, iperf3,
      // tqdm
      {"Name (time in {u})     Min     Rounds\n------", "test_{n}     {v}     900",
       R"(regex = '^test_\w+ +(\S+)')", times},
      {"Latency ({u}):", "         {n}:        {v}", R"(regex = '^ +\w+: +([\d.]+)')", times},
      {"job: (groupid=0, jobs=1): err= 0",
       "    {n} ({u}): min=1, max=90, avg={v}, stdev=2.1",
       R"(regex = 'avg=([\d.]+)')",
       {{"nsec", 1e-3}, {"usec", 1}, {"msec", 1e3}}},
      {"Benchmark  Mode  Cnt  Score  Error  Units", "Codec.{n}  avgt  5  {v} ± 0.012  {u}/op",
       R"(regex = 'avgt +\d+ +(\S+)')", times},
      {"goos: linux", "Benchmark{n}-2 \t 120000\t {v} {u}/op",
       R"(regex = '^Benchmark\S+\s+\d+\s+(\S+)')", times},
      {"Benchmark   Time   CPU   Iterations", "BM_{n}    {v} {u}    1 {u}    7000",
       R"(regex = '^BM_\w+ +(\S+)')", times},
      {"", R"({{"name": "BM_{n}", "unit": "{u}", "stats": {{"mean": {v}}}}})",
       R"(json = "stats.mean")", times},
      {"Benchmark 1: ./bench",
       "  {n} (mean ± σ):  {v} {u} ±   0.1 {u}",
       R"(regex = ':  ([\d.]+)')",
       {{"µs", 1}, {"ms", 1e3}, {"s", 1e6}}},
      {"Running 10s test",
       "{n}/sec:      {v}{u}",
       R"(regex = '/sec: +([\d.]+)')",
       {{"KB", 1}, {"MB", 1024}}},
      {"[ ID] Interval  Transfer  Bitrate",
       "[{n}]  0.00-10.00 sec  1.10 GBytes  {v} {u}",
       R"(regex = 'GBytes +([\d.]+)')",
       {{"Mbits/sec", 1}, {"Gbits/sec", 1e3}}},
      {"",
       "{n}: 100%| 40/40 [00:32<00:00, {v}{u}]",
       R"(regex = ', ([\d.]+)')",
       {{"it/s", 1}, {"kit/s", 1e3}}}};
  return all;
}

class ChangingOutput : public Shapes, public ::testing::WithParamInterface<unsigned> {};

TEST_P(ChangingOutput, GivesTheRightChangeOrNone) {
  std::mt19937 random(GetParam());
  const Benchmark& benchmark = benchmarks()[GetParam() % benchmarks().size()];
  const std::size_t change =
      GetParam() / benchmarks().size() % 4;  // Of unit, rows, stream or nothing.
  const std::size_t changed_at = 1 + random() % 5;
  const std::size_t step_at = 1 + random() % 5;
  const std::size_t first_unit = random() % benchmark.units.size();
  const std::string lost_row = random() % 2 == 0 ? "pack" : "unpack";
  std::map<std::size_t, Files> history;
  for (std::size_t commit = 0; commit <= 5; ++commit) {
    const bool changed = commit >= changed_at;
    const auto& [unit, worth] =
        benchmark.units[(first_unit + (changed && change == 0 ? 1 : 0)) % benchmark.units.size()];
    std::string text = fmt::format(fmt::runtime(benchmark.heading), fmt::arg("u", unit)) + "\n";
    for (const auto& [name, cost] :
         {std::pair("pack", 700.0), {"parse", 900.0}, {"unpack", 1500.0}}) {
      const std::string value = fmt::format("{:.9f}", cost * (commit >= step_at ? 1.3 : 1) / worth);
      if (!changed || change != 1 || name != lost_row) {
        text += fmt::format(fmt::runtime(benchmark.row), fmt::arg("n", name), fmt::arg("v", value),
                            fmt::arg("u", unit)) +
                "\n";
      }
    }
    const std::size_t split =
        changed && change == 2 ? text.rfind('\n', text.size() - 2) + 1 : text.size();
    history[commit] = {{"out", text.substr(0, split)}, {"err", text.substr(split)}};
  }
  make_history(5, history);
  const std::array combines{"sum", "mean", "median", "min", "max", "first", "last"};
  use_metric(fmt::format("{}\nbetter = \"lower\"\ncombine = \"{}\"", benchmark.metric,
                         combines.at(random() % combines.size())));

  const vm::Output output = culprit({"run", "old..new", "--format", "json"});
  if (output.exit.code == 2 && change != 3) {
    EXPECT_THAT(output.err,
                ::testing::AnyOf(HasSubstr("cannot be compared"), HasSubstr("order is not known")));
    return;
  }
  ASSERT_TRUE(output.exit.ok()) << output.err;
  const auto found = nlohmann::json::parse(output.out);
  if (change == 2 && !found["failures"].empty()) {
    EXPECT_THAT(found["failures"].dump(), HasSubstr("order is not known"));
    if (step_at >= changed_at) {
      EXPECT_THAT(culprits_in(found), ElementsAre());
      return;
    }
  }
  ASSERT_THAT(culprits_in(found), ElementsAre(commits[step_at])) << config.metrics << output.err;
  EXPECT_NEAR(found["steps"][0]["change"], 0.3, 0.005);
}

INSTANTIATE_TEST_SUITE_P(Seeds, ChangingOutput, ::testing::Range(0U, 88U));

}  // namespace
}  // namespace culprit::e2e

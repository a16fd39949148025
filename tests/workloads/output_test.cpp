#include <fmt/format.h>
#include <gmock/gmock.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "workloads/figure.h"
#include "workloads/time_output.h"

namespace culprit::workloads {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

/// "12.5 ms", "absent: HINT", "failed: REASON" or "unreadable: REASON".
std::string read_by(const Finder& find, const std::string& output, const FigureRules& rules = {}) {
  const Figure figure = figure_of(find(output), rules);
  if (const auto* quantity = std::get_if<Found>(&figure)) {
    return fmt::format("{:.10g}{}{}", quantity->value, quantity->unit.empty() ? "" : " ",
                       quantity->unit);
  }
  if (const auto* failed = std::get_if<Failed>(&figure)) {
    return "failed: " + failed->reason;
  }
  const auto* absent = std::get_if<Absent>(&figure);
  return absent != nullptr ? "absent: " + absent->hint
                           : "unreadable: " + std::get<Unreadable>(figure).reason;
}

std::string by_regex(const std::string& pattern, const std::string& output,
                     const FigureRules& rules = {}) {
  return read_by(regex_finder(pattern), output, rules);
}

std::string by_path(const std::string& path, const std::string& output,
                    const FigureRules& rules = {}) {
  return read_by(json_finder(path), output, rules);
}

TEST(TimeOutput, ReadsEveryFormat) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"        1.23 real         0.45 user         0.06 sys", "1.23 0.45 0.06"},
      {"     1,23 real   0,45 user   0,06 sys", "1.23 0.45 0.06"},
      {"  9.00 real  2.00 user  1.00 sys\n      2048  maximum resident set size", "9 2 1"},
      {"real         1.23\nuser         0.45\nsys          0.06", "1.23 0.45 0.06"},
      {"real 1.23\r\nuser 0.45\r\nsys 0.06\r", "1.23 0.45 0.06"},
      {"\t1h2m3.45s real\t\t0.45s user\t\t0.06s sys", "3723.45 0.45 0.06"},
      {"\t1d3.00s real\t\t2h0.50s user\t\t4m0.06s sys", "86403 7200.5 240.06"},
      {"0.02user 0.03system 0:00.10elapsed 1%CPU (0avgtext+0avgdata 1584maxresident)k\n"
       "88inputs+0outputs (1major+98minor)pagefaults 0swaps",
       "0.1 0.02 0.03"},
      {"Command exited with non-zero status 2\n9000.10user 12.00system 3:41:16elapsed 9%CPU",
       "13276 9000.1 12"},
      {"\tUser time (seconds): 0.02\n\tSystem time (seconds): 0.03\n"
       "\tPercent of CPU this job got: 1%\n"
       "\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:00:05",
       "3605 0.02 0.03"},
      {"\nreal\t125m0.106s\nuser\t0m0.002s\nsys\t0m0.001s", "7500.106 0.002 0.001"},
      {"\nreal\t0m0,106s\nuser\t0m1,002s\nsys\t0m0,001s", "0.106 1.002 0.001"},
      {"real\t0m 0.10s\nuser\t1m 0.00s\nsys\t0m 0.02s", "0.1 60 0.02"},
      {"real\t1h 2m 03s\nuser\t2h 0m 00s\nsys\t5m 1.50s", "3723 7200 301.5"},
      {"cmd  1870.07s user 222.86s system 3256% cpu 1:04.26 total", "64.26 1870.07 222.86"},
      {"cmd  1.00s user 2.00s system 7% cpu 41.219 total", "41.219 1 2"},
      {"cmd  1.00s user 2.00s system 0% cpu 1:02:03.45 total", "3723.45 1 2"},
      {"0.100u 0.200s 1:01.00 0.4%\t5+170k 0+0io 0pf+0w", "61 0.1 0.2"},
  };
  for (const auto& [output, expected] : cases) {
    const auto reports = time_reports_in("cc -c user.c\n" + output + "\ndone\n");
    ASSERT_EQ(reports.size(), 1U) << output;
    EXPECT_EQ(
        fmt::format("{:.10g} {:.10g} {:.10g}", reports[0].real, reports[0].user, reports[0].sys),
        expected);
  }
}

TEST(TimeOutput, NeedsOneWholeReport) {
  EXPECT_TRUE(time_reports_in("user 12\nsys 3\n").empty());
  const std::string two = "real 3\nuser 2\nsys 1\n 9 real 8 user 7 sys\n";
  EXPECT_THAT(read_by(time_finder("sys"), two), HasSubstr("not all equal"));
  EXPECT_EQ(read_by(time_finder("sys"), two, {.combine = Combine::Last}), "7 s");
}

TEST(WillItScale, ReadsTheAverageAndTheLastRow) {
  const std::string run =
      "testcase:x\nwarmup\nmin:1 max:2 total:3\nmeasurement\nmin:4 max:5 total:9\n";
  EXPECT_EQ(read_by(will_it_scale_finder("average"), run + "average:812345\n"), "812345");
  EXPECT_THAT(read_by(will_it_scale_finder("average"), run), HasSubstr("only with -s"));
  const std::string table =
      "tasks,processes,processes_idle,threads,threads_idle,linear\n0,0,100,0,100,0\n"
      "1,500,75.00,480,74.90,500\n2,900,50.25,-1,50.00,1000\n";
  EXPECT_EQ(read_by(will_it_scale_finder("processes"), table), "900");
  EXPECT_EQ(read_by(will_it_scale_finder("processes_idle"), table), "50.25");
  EXPECT_THAT(read_by(will_it_scale_finder("threads"), table), HasSubstr("absent: "));
  EXPECT_THROW(will_it_scale_finder("tasks"), std::invalid_argument);
}

TEST(JsonPath, SelectsAmongEqualKeys) {
  const std::string iperf3 = R"({"intervals": [{"sum": {"bits_per_second": 1}}],
    "end": {"sum_sent": {"bits_per_second": 2}, "sum_received": {"bits_per_second": 1.83e10}}})";
  EXPECT_EQ(
      by_path("end.sum_received.bits_per_second", iperf3, {.unit = "Gbit/s", .bare_unit = "bit/s"}),
      "18.3 Gbit/s");
  EXPECT_THAT(by_path("end.sum.bits_per_second", iperf3), HasSubstr("sum_received, sum_sent"));
  EXPECT_THAT(by_path("end.sum", R"({"end": {}, "error": "refused"})"),
              HasSubstr("error: refused"));
  EXPECT_THAT(by_path("end", iperf3), HasSubstr("\"an object\" is not a number"));
  EXPECT_THAT(by_path("end", "no such thing"), HasSubstr("no JSON"));
  EXPECT_THROW(json_finder("a[0"), std::invalid_argument);
}

TEST(JsonPath, ReadsFioAmongOtherLines) {
  const std::string fio =
      "[note] {not json\nfio: note\n"
      R"({"fio version": "3", "jobs": [
    {"jobname": "a", "read": {"iops": 5, "clat_ns": {"percentile": {"99.000000": 7040}}}},
    {"jobname": "b", "read": {"iops": 6}}]})"
      "\ndone";
  EXPECT_EQ(by_path(R"(jobs[0].read.clat_ns.percentile["99.000000"])", fio), "7040");
  EXPECT_EQ(by_path("jobs[jobname=b].read.iops", fio), "6");
  EXPECT_EQ(by_path("$.jobs.-1.read.iops", fio), "6");
  EXPECT_EQ(by_path("jobs[*].read.iops", fio, {.combine = Combine::Sum}), "11");
  EXPECT_THAT(by_path("jobs[*].read.iops", fio), HasSubstr("not all equal"));
}

TEST(JsonPath, ReadsHyperfineAndGoogleBenchmark) {
  const std::string hyperfine =
      R"({"results": [{"mean": 0.25, "stddev": null, "times": [1, 9, 2]}]})";
  EXPECT_EQ(by_path("results[0].mean", hyperfine), "0.25");
  EXPECT_EQ(by_path("results[0].times[*]", hyperfine, {.combine = Combine::Median}), "2");
  EXPECT_THAT(by_path("results[0].stddev", hyperfine), HasSubstr("\"null\" in place of"));
  const std::string google = R"({"benchmarks": [
    {"run_type": "iteration", "real_time": 1500, "time_unit": "us"},
    {"run_type": "aggregate", "real_time": NaN, "time_unit": "us"}]})";
  EXPECT_EQ(by_path("benchmarks[run_type=iteration].real_time", google, {.unit = "ms"}), "1.5 ms");
  EXPECT_THAT(by_path("benchmarks[1].real_time", google), StartsWith("failed: "));
}

TEST(Regex, HeedsThePrintedUnit) {
  const std::string speed = R"(Speed = ([\d.]+))";
  EXPECT_EQ(by_regex(speed, "Speed = 2.0 MiB/second", {.unit = "KiB/s"}), "2048 KiB/s");
  EXPECT_EQ(by_regex(speed, "Speed = 2097152 bytes/second", {.unit = "KiB/s"}), "2048 KiB/s");
  EXPECT_THAT(by_regex(speed, "Speed = 2 seconds", {.unit = "KiB/s"}),
              HasSubstr("cannot be converted"));
  EXPECT_EQ(by_regex(R"(IOPS=([\d.]+))", "IOPS=12.3k, BW=1", {.unit = "iops"}), "12300 iops");
  EXPECT_EQ(by_regex(R"(^BenchmarkA\S*\s+\d+\s+(\S+) (\S+))", "BenchmarkA-8 \t100\t 12.5 ns/op"),
            "12.5 ns/op");
  EXPECT_EQ(by_regex(R"((?P<unit>\w+): (?P<value>\d+))", "ms: 250", {.unit = "s"}), "0.25 s");
  EXPECT_EQ(by_regex(R"(took (.*))", "took 1m2.5s"), "62.5 s");
}

TEST(Regex, FollowsTheUnitAsAFigureGrows) {
  struct Case {
    std::string pattern, small, large;
    double ratio;
  };
  const std::string bare = R"(x[= ]+([\d.]+))";
  for (const auto& [pattern, small, large, ratio] : std::vector<Case>{
           {R"(\[(\S+) (\S+))", "[900.00 ps 901 ps]", "[1.0800 ns 1.1 ns]", 1.2},
           {bare, "x 900.00 ps", "x 1.0800 ns", 1.2},
           {bare, "x 900 Kelem/s", "x 1.08 Melem/s", 1.2},
           {bare, "x 900 kpps", "x 1.08 Mpps", 1.2},
           {bare, "x 900 GFLOPS", "x 1.08 TFLOPS", 1.2},
           {bare, "x 900 widgets/s", "x 1.08 kwidgets/s", 1.2},
           {bare, "x 900 H/s", "x 1.08 kH/s", 1.2},
           {bare, "x 900 ops/s", "x 1.08k ops/s", 1.2},
           {bare, "x 900 thousand rows/s", "x 1.08 million rows/s", 1.2},
           {bare, "x 900.00", "x 1.08k", 1.2},
           {bare, "x=900/s", "x=1.08k/s", 1.2},
           {bare, "x=1000Mi/s", "x=1.171875Gi/s", 1.2},
           {bare, "x=900u", "x=1.08m", 1.2},
           {bare, "x=900m", "x=1.08", 1.2},
           {bare, "x 1000 TiB", "x 1.171875 PiB", 1.2},
           {bare, "x 55.00s", "x 1.10m", 1.2},
           {bare, "x 55 m", "x 1.1 h", 1.2},
           {bare, "x 55s", "x 1m6s", 1.2},
           {R"(([\d.]+)s)", "in 55.0s", "in 1min 6.0s", 1.2},
           {R"(x (\S+) (\S+))", "x 55.0 s", "x 01:06 min", 1.2},
           {R"(x (\S+) (\S+))", "x 55:00 min", "x 01:06 h", 1.2},
           {R"(avg= *([\d.]+))", "clat (nsec): min=1, avg=900", "clat (usec): min=1, avg=1.08",
            1.2},
           {R"(99.00th=\[ *(\d+))", "percentiles (nsec):\n  | 1.00th=[ 2],\n  | 99.00th=[5000]",
            "percentiles (usec):\n  | 1.00th=[ 2],\n  | 99.00th=[   6]", 1.2}}) {
    const Figure first = figure_of(regex_finder(pattern)(small), {});
    const Figure second = figure_of(regex_finder(pattern)(large), {});
    ASSERT_TRUE(first.index() == 0 && second.index() == 0) << small << " and " << large;
    const auto& before = std::get<Found>(first);
    const auto& after = std::get<Found>(second);
    EXPECT_NEAR(convert(after, before.unit).value_or(0) / before.value, ratio, 1e-9) << large;
    EXPECT_NEAR(after.value / convert(before, after.unit).value_or(1), ratio, 1e-9) << small;
  }
}

TEST(Regex, ConvertsToTheDeclaredUnit) {
  const std::string pattern = R"(x ([\d.]+))";
  EXPECT_EQ(by_regex(pattern, "x 1.2M", {.unit = "kops"}), "1200 kops");
  EXPECT_EQ(by_regex(pattern, "x 1.2k", {.unit = "s", .bare_unit = "ms"}), "1.2 s");
  EXPECT_EQ(by_regex(pattern, "x 1.2G/s", {.unit = "MB/s"}), "1200 MB/s");
  EXPECT_EQ(by_regex(pattern, "x 1.2 Mpps", {.unit = "frames"}), "1200000 frames");
  EXPECT_EQ(by_regex(pattern, "x 2.00s/it", {.unit = "it/s"}), "0.5 it/s");
  EXPECT_EQ(by_regex(pattern, "x 0.45u 0.06s", {.unit = "s"}), "0.45 s");
  EXPECT_EQ(by_regex(R"(samples=(\d+))", "bw (KiB/s): min=1, samples=9"), "9");
}

TEST(JsonPath, HeedsAUnitBesideTheFigure) {
  const std::string rows = R"([{"score": 9, "scoreUnit": "us/op"}, {"value": 2, "unit": "ms"}])";
  EXPECT_EQ(by_path("[0].score", rows, {.unit = "ns/op"}), "9000 ns/op");
  EXPECT_EQ(by_path("[0].score", rows, {.unit = "points"}), "9 points");
  EXPECT_EQ(by_path("[1].value", rows), "2 ms");
}

TEST(JsonPath, ReadsBesideNumbersThatJsonLacks) {
  for (const char* word : {"nan", "-nan", "NaN", "-nan(ind)", "inf", "-inf", "+Inf", "INF",
                           "Infinity", "-Infinity", "1.#INF", "-1.#IND"}) {
    const std::string text = fmt::format(R"({{"idle": [{0},{0}], "ops": 5, "lag": {0}}})", word);
    EXPECT_EQ(by_path("ops", text), "5") << word;
    EXPECT_THAT(by_path("lag", text), StartsWith("failed: ")) << word;
  }
  EXPECT_EQ(by_path("ops", R"({"max": 1e999, "min": 1e-300, "ops": .5})"), "0.5");
  EXPECT_THAT(by_path("[0]", "[info]\n[2024-01-01]"), HasSubstr("no JSON"));
}

TEST(FailedRows, GiveNoFigureInJson) {
  for (const auto& [marks, said] : std::vector<std::pair<std::string, std::string>>{
           {R"("error_occurred": true, "error_message": "no input")", "no input"},
           {R"("skipped": true, "skip_message": "no AVX")", "no AVX"},
           {R"("jobname": "b", "error": 2)", "error: 2"},
           {R"("exit_codes": [0, null])", "[0,null]"},
           {R"("error": "refused")", "refused"},
           {R"("status": "FAILED")", "FAILED"},
           {R"("success": false)", "success: false"}}) {
    for (const char* figure : {R"(, "read": {"time": 0})", ""}) {
      const std::string rows = fmt::format(
          R"({{"rows": [{{"name": "a", "read": {{"time": 4}}}}, {{"name": "b", {}{}}}]}})", marks,
          figure);
      EXPECT_THAT(by_path("rows[name=b].read.time", rows), HasSubstr(said)) << rows;
      EXPECT_THAT(by_path("rows[*].read.time", rows, {.combine = Combine::Sum}),
                  StartsWith("failed: "));
      EXPECT_EQ(by_path("rows[name=a].read.time", rows), "4");
    }
  }
}

TEST(FailedRows, AreNotMarginsCountsOrOtherDocuments) {
  for (const char* marks : {R"("error": 0.02)", R"("error": "\u00b10.5%")", R"("error": null)",
                            R"("error": "")", R"("skipped": 3)", R"("error_occurred": false)",
                            R"("exit_codes": [0, 0])", R"("jobname": "a", "error": 0)"}) {
    EXPECT_EQ(by_path("time", fmt::format(R"({{{}, "time": 4}})", marks)), "4") << marks;
  }
  EXPECT_EQ(by_path("time", "{\"error\": \"slow disk\"}\n{\"time\": 4}"), "4");
  EXPECT_EQ(by_path("error", R"({"jobname": "a", "error": 2})"), "2");
}

TEST(FailedRows, GiveNoFigureInATable) {
  const std::string table =
      "BM_A       5.36 ns    5.36 ns   1227297 small=5m\nBM_B  ERROR OCCURRED: 'no file 42'\n";
  EXPECT_EQ(by_regex(R"(^BM_A +([\d.]+))", table, {.combine = Combine::Sum}), "5.36 ns");
  EXPECT_THAT(by_regex(R"(^BM_\w +([\d.]+))", table, {.combine = Combine::Sum}),
              HasSubstr("no file 42"));
  EXPECT_THAT(by_regex(R"(^BM_B.*?(\d+))", table), StartsWith("failed: "));
  EXPECT_THAT(by_regex(R"(^BM_B.*small=(\S+))", table), HasSubstr("absent: BM_B  ERROR"));
  EXPECT_THAT(by_regex(R"(^"BM_.",\d+,([\d.]+),)",
                       "\"BM_A\",9,5.4,5.4,ns,,,,,\n\"BM_B\",,,,,,,,true,\"no file\"",
                       {.combine = Combine::Mean}),
              HasSubstr("no file"));
  EXPECT_THAT(
      by_regex(R"(^Benchmark\S+\s+\d+\s+(\S+) (\S+))",
               "BenchmarkA-2 \t9\t 5 ns/op\n--- SKIP: BenchmarkB\n", {.combine = Combine::Max}),
      HasSubstr("SKIP: BenchmarkB"));
  EXPECT_THAT(by_regex(R"(^(.*);;cycles)", "<not counted>;;cycles"), StartsWith("failed: "));
}

TEST(Regex, NeverReadsAPartOfANumber) {
  EXPECT_EQ(by_regex(R"(score (\d+))", "score 12.5 ms"), "12.5 ms");
  EXPECT_EQ(by_regex(R"(score ([\d.]+))", "score 1.5e+06"), "1500000");
  EXPECT_EQ(by_regex(R"((\d+) runs)", "1.5 runs"), "1.5");
  EXPECT_EQ(by_regex(R"(([\d.]+) runs)", "1.5e+06 runs"), "1500000");
  EXPECT_EQ(by_regex(R"((\d+))", "1.5"), "1.5");
  EXPECT_EQ(by_regex(R"(score (\d+))", "score 12. Next, 3"), "12");
  EXPECT_THAT(by_regex(R"(score (\d+))", "score 1,234"), HasSubstr("a comma joins"));
  EXPECT_THAT(by_regex(R"(score ([\d.]+))", "score 1,5"), HasSubstr("a comma joins"));
  EXPECT_THAT(by_regex(R"((\d+) runs)", "1,234,567 runs"), HasSubstr("a comma joins"));
  EXPECT_EQ(by_regex(R"(cycles,(\d+))", "cycles,100,200"), "100");
  EXPECT_EQ(by_regex(R"(^(\d+),)", "100,200"), "100");
}

TEST(Regex, AsksWhatADoubtfulCommaMeans) {
  EXPECT_THAT(by_regex("= (.*)", "= 1,234"), HasSubstr("Set decimal_mark"));
  EXPECT_EQ(by_regex("= (.*)", "= 1,234", {.decimal_mark = DecimalMark::Point}), "1234");
  EXPECT_EQ(by_regex("= (.*)", "= 1,234", {.decimal_mark = DecimalMark::Comma}), "1.234");
}

TEST(Regex, CombinesDifferentValuesOnlyWhenTold) {
  const std::string output = "t 4 s\nt 1000 ms\nt 9 s\nt 2 s\n";
  EXPECT_THAT(by_regex(R"(t (\d+))", output), HasSubstr("4 values that are not all equal"));
  EXPECT_EQ(by_regex(R"(t (\d+))", "t 1 s\nt 1000 ms"), "1 s");
  for (const auto& [combine, expected] :
       std::vector<std::pair<Combine, std::string>>{{Combine::First, "4 s"},
                                                    {Combine::Last, "2 s"},
                                                    {Combine::Min, "1 s"},
                                                    {Combine::Max, "9 s"},
                                                    {Combine::Sum, "16 s"},
                                                    {Combine::Mean, "4 s"},
                                                    {Combine::Median, "3 s"}}) {
    EXPECT_EQ(by_regex(R"(t (\d+))", output, {.combine = combine}), expected);
  }
  EXPECT_THAT(by_regex(R"(t (\d+))", "t 1 s\nt 1 MB", {.combine = Combine::Sum}),
              HasSubstr("in both"));
}

}  // namespace
}  // namespace culprit::workloads

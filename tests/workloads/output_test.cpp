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

/// "12.5 ms", "absent: HINT" or "unreadable: REASON".
std::string read_by(const Finder& find, const std::string& output, const FigureRules& rules = {}) {
  const Figure figure = figure_of(find(plain_output(output, "")), rules);
  if (const auto* quantity = std::get_if<Quantity>(&figure)) {
    return fmt::format("{:.10g}{}{}", quantity->value, quantity->unit.empty() ? "" : " ",
                       quantity->unit);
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
      "tasks,processes,processes_idle,threads,threads_idle,linear\r\n0,0,100,0,100,0\r\n"
      "1,500,75.00,480,74.90,500\r\n2,900,50.25,-1,50.00,1000\r\n";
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
              HasSubstr("reported: refused"));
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
  EXPECT_EQ(by_path("results[0].mean", "\xEF\xBB\xBF" + hyperfine), "0.25");
  EXPECT_EQ(by_path("results[0].times[*]", hyperfine, {.combine = Combine::Median}), "2");
  EXPECT_THAT(by_path("results[0].stddev", hyperfine), HasSubstr("\"null\" is not a number"));
  const std::string google = R"({"benchmarks": [
    {"run_type": "iteration", "real_time": 1500, "time_unit": "us"},
    {"run_type": "aggregate", "real_time": NaN, "time_unit": "us"}]})";
  EXPECT_EQ(by_path("benchmarks[run_type=iteration].real_time", google, {.unit = "ms"}), "1.5 ms");
  EXPECT_THAT(by_path("benchmarks[1].real_time", google), HasSubstr("not a number"));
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

TEST(Regex, ReadsThroughColoursAndLineEnds) {
  EXPECT_EQ(by_regex(R"(^score: (\d+)$)", "9%\rscore: \x1b[1;32m42\x1b[0m\r\n"), "42");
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

#include <gmock/gmock.h>

#include "config_text.h"

namespace culprit::config {
namespace {

std::vector<std::string> metrics_of_workload(const std::string& text) {
  const Settings settings = parsed("[workload]\n" + text);
  std::vector<std::string> names;
  for (const Metric& metric : settings.workloads.at(0).metrics) {
    names.push_back(metric.judged.name);
  }
  return names;
}

TEST(ConsoleWorkload, EachTimeOnTheConsoleIsAMetric) {
  using ::testing::ElementsAre;
  EXPECT_THAT(metrics_of_workload("console = { ready = 'login' }"), ElementsAre("boot"));
  EXPECT_THAT(metrics_of_workload("console = { ready = '> ' }\ncommand = 'go'"),
              ElementsAre("real"));
  EXPECT_THAT(metrics_of_workload("command = 'true'\nintervals.usb = { from = 'a', to = 'b' }"),
              ElementsAre("sys", "usb"));
  EXPECT_THAT(metrics_of_workload("command = 'true'\n[[metric]]\nname = 'Boot'"),
              ElementsAre("boot"));
}

TEST(ConsoleWorkload, AMetricOfTheUsersOwnMayBeCalledBoot) {
  const Settings settings = parsed(with_workload("[[metric]]\nname = 'boot'\nregex = '(.*)'"));
  EXPECT_TRUE(settings.workloads.at(0).intervals.empty());
}

TEST(ConsoleWorkload, EachMistakeIsNamedWithItsFix) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"console = { until = 'done' }", "Add its prompt"},
           {"console = { ready = '(' }", "missing )"},
           {"console = { ready = 'x*' }", "needs no text to match"},
           {"console = { redy = 'x' }", "ready"},
           {"console = { ready = 'x' }\nfiles = []", "this needs a shell"},
           {"intervals.real = {}", "Choose another name"}}) {
    EXPECT_THAT(refusal_of(with_workload(text)), ::testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace culprit::config

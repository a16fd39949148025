// What users write, and what their benchmarks print.

#include <cmath>
#include <stdexcept>

#include "config/metric_reader.h"
#include "config/quantities.h"
#include "config/settings.h"
#include "model/errors.h"
#include "support/text.h"
#include "targets.h"
#include "workloads/time_output.h"
#include "workloads/units.h"

namespace culprit::fuzz {
namespace {

void read_with(const config::Metric& metric, std::string_view output) {
  try {
    config::finder_for(metric);
  } catch (const std::invalid_argument&) {
    return;
  }
  const config::Reading reading =
      config::MetricReader({.metrics = {metric}}).read(output, "", {}).at(0);
  require(reading.has_value() == reading.message.empty(), "there is a value or a message");
  require(std::isfinite(reading.value), "a value is finite");
  require(reading.message == support::one_line(reading.message), "a message is safe to print");
}

/// The first line is the pattern or path, the second the unit, and the rest the output.
void read_by(std::string config::Metric::* origin, std::string_view input) {
  config::Metric metric{.judged = {.name = "figure"}};
  metric.*origin = take_line(input);
  metric.judged.unit = take_line(input);
  metric.combine = static_cast<workloads::Combine>(input.size() % 8);
  read_with(metric, input);
}

}  // namespace

void config_file(std::string_view input) {
  const char* file = "/nonexistent/culprit.toml";
  config::Settings settings;
  try {
    settings = config::parse(std::string(input), file);
  } catch (const model::InputError& error) {
    const std::string message = error.what();
    require(message.find(".toml") != std::string::npos, "a refusal names the file");
    require(message == support::printable(message), "a refusal is safe to print");
    return;
  }
  // As a worker does.
  require(config::parse(settings.text, file).workloads.size() == settings.workloads.size(),
          "the stored text reads like the file");
  for (const config::Workload& workload : settings.workloads) {
    require(config::MetricReader(workload).read(input, "", {}).size() == workload.metrics.size(),
            "every accepted metric can be read");
  }
}

void quantities(std::string_view input) {
  const std::string amount = take_line(input);
  require(std::isfinite(config::parse_percentage(amount).value_or(0)), "a percentage is finite");
  require(std::isfinite(config::parse_bit_rate(amount).value_or(0)), "a rate is finite");
  require(config::parse_size(amount).value_or(0) <= std::uint64_t{1} << 60U, "a size is bounded");
  if (const auto duration = config::parse_duration(amount)) {
    require(duration->count() >= 0, "a duration is not negative");
  }
  if (const auto cpus = config::parse_cpu_list(amount)) {
    require(!cpus->empty(), "a list of CPUs names one");
  }
  if (const auto quantity = workloads::parse_quantity(amount)) {
    require(std::isfinite(workloads::convert(*quantity, input).value_or(quantity->value)),
            "a quantity is finite in every unit");
  }
}

void time_output(std::string_view input) {
  for (const workloads::TimeReport& report : workloads::time_reports_in(input)) {
    for (const double seconds : {report.real, report.user, report.sys}) {
      require(std::isfinite(seconds) && seconds >= 0, "a time is finite and not negative");
    }
  }
  read_with({.judged = {.name = "sys", .unit = "s"}}, input);
  read_with({.judged = {.name = "scaling"}, .will_it_scale = "processes"}, input);
}

void regex_metric(std::string_view input) { read_by(&config::Metric::regex, input); }

void json_metric(std::string_view input) { read_by(&config::Metric::json, input); }

}  // namespace culprit::fuzz

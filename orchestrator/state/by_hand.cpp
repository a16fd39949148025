#include "state/by_hand.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/trim.hpp>
#include <utility>

#include "model/metric_names.h"
#include "support/text.h"
#include "vm/host/process.h"

namespace culprit::state {
namespace {

std::string stage_by_hand(std::string_view comment, const std::string& script) {
  const std::string text = boost::trim_copy(script);
  return text.empty() ? "" : fmt::format("# {}\n(\n{}\n)\n", comment, text);
}

std::string build_by_hand(const config::Build& build, const config::Machine& machine) {
  if (build.system) {
    return fmt::format(
        "# Build the commit as \"Method\" says, and boot it{}.\n",
        machine.kernel_args.empty() ? "" : " with " + support::one_line(machine.kernel_args));
  }
  return "export CULPRIT_OUT=$(mktemp -d) CULPRIT_WORK=$(mktemp -d) CULPRIT_JOBS=$(nproc)\n" +
         vm::assignments(build.make_variables, "export ") + vm::assignments(build.env, "export ") +
         stage_by_hand("Build, in a checkout of the commit.", build.command) +
         stage_by_hand("The commit is bad if this fails.", build.test);
}

std::string workload_by_hand(const config::Workload& workload) {
  constexpr std::size_t longest_file = 20'000;
  std::string text = fmt::format("\n# The workload {}.\n", workload.name);
  for (const vm::GuestFile& file : workload.files) {
    text += fmt::format("# It needs {} as {}.\n", support::one_line(file.from.filename().string()),
                        support::one_line(file.to.string()));
  }
  const std::string scripts =
      workload.prepare + workload.scripts_of_a_run() + fmt::format("{}", workload.preset_files);
  for (const char* folder : {"CULPRIT_PRESET", "CULPRIT_PREPARED", "CULPRIT_SCRATCH"}) {
    text += scripts.find(folder) == std::string::npos
                ? ""
                : fmt::format("export {}=$(mktemp -d)\n", folder);
  }
  vm::Variables variables = workload.env;
  for (const auto& [name, percent] : workload.cpu_shares) {
    variables.erase(name);
    text += fmt::format("export {}=$((($(nproc) * {} + 99) / 100))\n", name, percent);
  }
  text += vm::assignments(variables, "export ");
  for (const auto& [name, contents] : workload.preset_files) {
    text +=
        contents.size() > longest_file || support::printable(contents) != contents
            ? fmt::format("# It needs the preset's {}.\n", support::one_line(name))
            : fmt::format(
                  "install -D /dev/stdin \"$CULPRIT_PRESET\"/{} <<'END OF FILE'\n{}\nEND OF FILE\n",
                  vm::shell_quote(name), boost::trim_right_copy(contents));
  }
  std::vector<std::string> metrics;
  for (const config::Metric& metric : workload.metrics) {
    const std::string origin = metric.regex + metric.json + metric.will_it_scale;
    metrics.push_back(origin.empty() || origin.starts_with("culprit-")
                          ? metric.judged.name
                          : fmt::format("{} ({})", metric.judged.name, origin));
  }
  return text + stage_by_hand("Once.", workload.prepare) +
         stage_by_hand("Before each run.", workload.setup) +
         stage_by_hand(
             support::one_line(fmt::format(
                 "Measure this{}: {}.",
                 workload.warmups > 0 ? ", after " + support::count_of(workload.warmups, "warm-up")
                                      : "",
                 fmt::join(metrics, ", "))),
             workload.command);
}

}  // namespace

std::string steps_by_hand(const config::Settings& settings) {
  std::string text =
      "set -e\n" + (settings.build ? build_by_hand(*settings.build, settings.machine) : "");
  std::string last;
  for (const config::Workload& workload : settings.workloads) {
    // The other points of a sweep differ only in what their names say.
    if (!settings.has_test() && std::exchange(last, model::without_point(workload.name)) !=
                                    model::without_point(workload.name)) {
      text += workload_by_hand(workload);
    }
  }
  return settings.secrets.hidden_in(text);
}

}  // namespace culprit::state

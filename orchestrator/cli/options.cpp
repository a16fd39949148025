#include "cli/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/quantities.h"
#include "model/errors.h"

namespace culprit::cli {
namespace {

template <typename Value>
Value required_value(const std::optional<Value>& value, const std::string& option,
                     const std::string& text, std::string_view wanted) {
  if (!value) {
    throw model::InputError(fmt::format("{} cannot be \"{}\". Give {}", option, text, wanted));
  }
  return *value;
}

}  // namespace

report::Format OutputOptions::format() const {
  if (!format_name.empty()) {
    return required_value(report::format_named(format_name), "--format", format_name,
                          fmt::format("one of: {}", fmt::join(report::format_names(), ", ")));
  }
  const std::string extension = file.extension();
  return report::format_named(extension.empty() ? "" : extension.substr(1))
      .value_or(report::Format::Text);
}

void add_output_options(CLI::App& command, OutputOptions& options) {
  command
      .add_option("--format", options.format_name,
                  fmt::format("{} (default: by FILE's extension, or text)",
                              fmt::join(report::format_names(), ", ")))
      ->type_name("FORMAT");
  command.add_option("-o,--output", options.file, "Write to this file")->type_name("FILE");
}

void add_limit_options(CLI::App& command, control::Limits& limits) {
  command
      .add_option_function<std::string>(
          "--max-time",
          [&limits](const std::string& text) {
            limits.time = required_value(config::parse_duration(text), "--max-time", text,
                                         "a duration such as 90s, 45m or 8h");
          },
          "Stop after this long, such as 8h, with the best answer so far")
      ->type_name("DURATION");
  command.add_option("--max-runs", limits.runs, "Stop after this many more runs, likewise")
      ->check(at_least_one())
      ->type_name("N");
}

void add_comparison_options(CLI::App& command, compare::CompareOptions& options) {
  command.add_option("--workload", options.workloads, "Use only this workload; may be repeated")
      ->type_name("NAME");
  command
      .add_option("--max-rounds", options.most_rounds,
                  fmt::format("Leave undecided what N rounds have not decided (default: {})",
                              options.most_rounds))
      ->check(at_least_one())
      ->type_name("N");
  command.add_flag("--fresh", options.fresh, "Start again, with new runs");
}

CLI::Option* add_search_option(CLI::App& command, std::optional<state::SearchId>& search) {
  return command
      .add_option("--search", search,
                  "An id from `culprit searches` (default: the config's latest)")
      ->check(at_least_one())
      ->type_name("ID");
}

CLI::Validator at_least_one() {
  return {[](const std::string& text) {
            const bool digits = text.find_first_not_of("0123456789") == std::string::npos;
            return digits && text.find_first_not_of('0') != std::string::npos
                       ? std::string()
                       : "give a whole number, 1 or more, not \"" + text + "\"";
          },
          ""};
}

double parse_change(const std::string& option, const std::string& text) {
  const auto change = config::parse_percentage(text);
  return required_value(change && *change != 0 && *change > -1 ? change : std::nullopt, option,
                        text, "a change such as 12% or -7%");
}

double parse_rate(const std::string& option, const std::string& text) {
  const auto rate = config::parse_percentage(text);
  return required_value(rate >= config::least_failure_rate && rate <= 1.0 ? rate : std::nullopt,
                        option, text,
                        "a share from 0.1% to 100%, such as 5% for one run in twenty");
}

std::uint64_t parse_bytes(const std::string& option, const std::string& text) {
  return required_value(config::parse_size(text), option, text, "a size such as 500M or 2GiB");
}

}  // namespace culprit::cli

#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>

#include "compare/comparison.h"
#include "control/controller.h"
#include "report/render.h"

// Options that several commands share. What they fill must outlive the parsing.
namespace culprit::cli {

struct OutputOptions {
  std::string format_name;
  std::filesystem::path file;

  /// As named, or else by the file's extension, or else text. Throws model::InputError.
  report::Format format() const;
};

/// --format and -o
void add_output_options(CLI::App& command, OutputOptions& options);

/// --max-time and --max-runs
void add_limit_options(CLI::App& command, control::Limits& limits);

/// --workload, --max-rounds and --fresh
void add_comparison_options(CLI::App& command, compare::CompareOptions& options);

/// --search
CLI::Option* add_search_option(CLI::App& command, std::optional<state::SearchId>& search);
/// --variant
template <typename Name>
void add_variant_option(CLI::App& command, Name& variant) {
  command.add_option("--variant", variant, "Use this [variant.NAME] of the config")
      ->type_name("NAME");
}

/// Refuses "0", "-1" and "many" with a message that says what is wanted.
CLI::Validator at_least_one();

// These throw model::InputError, naming `option`.
double parse_change(const std::string& option, const std::string& text);
double parse_rate(const std::string& option, const std::string& text);
std::uint64_t parse_bytes(const std::string& option, const std::string& text);

}  // namespace culprit::cli

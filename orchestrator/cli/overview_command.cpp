#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "nightly/jobs.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

namespace fs = std::filesystem;

struct OverviewOptions {
  std::vector<fs::path> places;
  OutputOptions output;
};

/// A folder stands for all the nightlies that keep their state there, and a config for its own.
std::vector<model::Job> jobs_at(const fs::path& place, const Common& common) {
  const bool is_config = fs::is_regular_file(place);
  fs::path folder = fs::exists(place / ".culprit") ? place / ".culprit" : place;
  if (is_config) {
    folder = state_folder({.config = place, .state_dir = common.state_dir});
  }
  // One job that is broken or gone must not hide the others.
  try {
    const auto state = state::State::to_read(folder);
    std::vector<model::Job> jobs;
    for (const nightly::Journal& journal :
         is_config ? nightly::Journal::all_of(state, place) : nightly::Journal::all_of(state)) {
      jobs.push_back(nightly::job_of(state, journal));
    }
    if (jobs.empty()) {
      throw model::InputError(
          fmt::format("{} has had no night yet. Start with `culprit nightly`", place.string()));
    }
    return jobs;
  } catch (const model::InputError& problem) {
    return {{.config = place, .alerts = {"Alert: " + support::one_line(problem.what())}}};
  }
}

void print_overview(const Common& common, const OverviewOptions& options) {
  const report::Format format = options.output.format();
  if (format != report::Format::Text && format != report::Format::Json &&
      format != report::Format::Html) {
    throw model::InputError("an overview is text, json or html. Give one of those with --format");
  }
  model::Overview overview;
  std::set<std::array<std::string, 3>> seen;
  for (const fs::path& place :
       options.places.empty() ? std::vector{state_folder(common)} : options.places) {
    for (model::Job& job : jobs_at(place, common)) {
      if (seen.insert({job.state_folder, job.config, job.variant}).second) {
        overview.jobs.push_back(std::move(job));
      }
    }
  }
  if (std::ranges::all_of(overview.jobs,
                          [](const model::Job& job) { return job.state_folder.empty(); })) {
    throw model::InputError(
        overview.jobs.front().alerts.front().substr(std::string_view("Alert: ").size()));
  }
  write_result(report::render(overview, format), options.output.file);
}

}  // namespace

Action define_overview(CLI::App& command) {
  const auto options = std::make_shared<OverviewOptions>();
  command.description(
      "Sum up several nightlies: what is open, which has gone quiet, and the trends");
  command
      .add_option("where", options->places,
                  "Configs and state folders (default: this config's state folder)")
      ->type_name("CONFIG|FOLDER");
  add_output_options(command, options->output);
  command.get_option("--format")
      ->description("text, json, html (default: by FILE's extension, or text)");
  return [options](const Common& common) {
    print_overview(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli

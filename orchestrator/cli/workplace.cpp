#include "cli/workplace.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "bisect/report_builder.h"
#include "cli/live_status.h"
#include "control/local_executor.h"
#include "control/slurm_executor.h"
#include "model/errors.h"
#include "nightly/recollection.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

namespace fs = std::filesystem;

/// Whether the search's keys can be looked up by these settings' names.
bool fits(const config::Settings& settings, const run::SearchSpec& spec) {
  return settings.build && run::build_ranges_of(settings) == spec.build_ranges &&
         std::ranges::all_of(spec.workloads, [&](const std::string& name) {
           return std::ranges::count(settings.workloads, name, &config::Workload::name) > 0;
         });
}

db::SearchRow latest_search_in(const run::Lab& lab) {
  auto row = lab.store().latest_search({run::run_kind, run::nightly_kind});
  if (!row) {
    throw model::InputError(fmt::format("{} holds no search yet. Start one with `culprit run`",
                                        lab.folders().state.string()));
  }
  return *row;
}

/// The commits of a nightly search may be in its mirror alone.
void follow_latest_search(run::Lab& lab) {
  const auto row = lab.store().latest_search({run::run_kind, run::nightly_kind});
  if (row && row->kind == run::nightly_kind && fs::exists(lab.folders().mirror())) {
    lab.use_mirror();
  }
}

std::unique_ptr<run::Executor> executor_for(const run::Lab& lab) {
  if (lab.settings().executor.kind == config::ExecutorKind::Slurm) {
    return std::make_unique<run::SlurmExecutor>(lab.settings(), lab.folders().work,
                                                lab.store().id());
  }
  return std::make_unique<run::LocalExecutor>();
}

}  // namespace

fs::path state_folder(const Common& common) {
  return common.state_dir.empty() ? fs::absolute(common.config).parent_path() / ".culprit"
                                  : common.state_dir;
}

std::unique_ptr<run::Lab> open_lab(const Common& common, run::Lab::Access access,
                                   const std::string& variant) {
  auto lab = std::make_unique<run::Lab>(config::load(common.config, variant), state_folder(common),
                                        access);
  if (access == run::Lab::Access::Read) {
    follow_latest_search(*lab);
  }
  return lab;
}

LatestSearch read_latest_search(const Common& common) {
  LatestSearch latest{.lab = open_lab(common, run::Lab::Access::Read)};
  const db::SearchRow row = latest_search_in(*latest.lab);
  const run::SearchSpec spec = run::spec_from_json(row.details);
  const config::Settings& present = latest.lab->settings();
  const bool has_variant =
      spec.variant.empty() || std::ranges::count(present.variants, spec.variant) > 0;
  if (!has_variant || !fits(latest.lab->settings_of(spec.variant), spec)) {
    latest.lab = std::make_unique<run::Lab>(config::parse(row.config, present.file, spec.variant),
                                            state_folder(common), run::Lab::Access::Read);
    follow_latest_search(*latest.lab);
  }
  latest.id = row.id;
  latest.lab->catalog().recall(row.id);
  if (spec.last_probe) {
    latest.lab->ledger().ignore_after(*spec.last_probe);
  }
  latest.bisection = std::make_unique<run::Bisection>(*latest.lab, spec);
  latest.bisection->review();
  latest.report = run::build_report(*latest.lab, *latest.bisection, row.id);
  if (row.kind == run::nightly_kind) {
    run::nightly::add_recollections(latest.report, *latest.lab);
  }
  return latest;
}

void hold_accelerator_of(run::Lab& lab, const run::SearchSpec& spec) {
  lab.hold_accelerator(spec.accelerator == "kvm" ? config::Accel::Kvm : config::Accel::Tcg);
}

std::unique_ptr<run::Lab> open_lab_like(const Common& common, const run::SearchSpec& spec) {
  auto lab = open_lab(common, run::Lab::Access::Measure, spec.variant);
  follow_latest_search(*lab);
  hold_accelerator_of(*lab, spec);
  return lab;
}

run::Ending measure(run::Lab& lab, run::Strategy& strategy, const run::Limits& limits,
                    const std::function<std::vector<std::string>()>& summary) {
  const auto executor = executor_for(lab);
  if (!LiveStatus::possible()) {
    return run::drive(lab, *executor, strategy, limits);
  }
  LiveStatus status;
  return run::drive(lab, *executor, strategy, limits, [&](const auto& activities) {
    std::vector<std::string> lines;
    lines.reserve(activities.size());
    for (const run::Activity& activity : activities) {
      lines.push_back(
          fmt::format("{}  {}", activity.what, support::format_duration(activity.seconds)));
    }
    if (summary) {
      std::ranges::move(summary(), std::back_inserter(lines));
    }
    status.show(lines);
  });
}

void write_result(const std::string& text, const fs::path& file) {
  if (file.empty() || file == "-") {
    // A reader such as `head` may leave early.
    if ((std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
         std::fflush(stdout) != 0) &&
        errno != EPIPE) {
      vm::throw_errno("write to standard output");
    }
  } else if (fs::is_directory(file)) {
    throw model::InputError(file.string() + " is a folder. Name a file to write");
  } else if (fs::is_symlink(file) || fs::is_other(file)) {
    vm::write_file(file, text);
  } else {
    vm::publish_file(file, text);
  }
}

}  // namespace culprit::cli

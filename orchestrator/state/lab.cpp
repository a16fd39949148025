#include "state/lab.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <array>

#include "build/build.h"
#include "history/mirror.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::run {
namespace {

namespace fs = std::filesystem;

std::optional<StateLock> enter_state(const Folders& folders, Lab::Access access) {
  if (access == Lab::Access::Read) {
    if (!fs::exists(folders.database())) {
      throw model::InputError(
          fmt::format("nothing has been measured in {} yet. Start with `culprit run`, or name "
                      "another --state-dir",
                      folders.state.string()));
    }
    return std::nullopt;
  }
  if (fs::exists(folders.state) && !fs::is_directory(folders.state)) {
    throw model::InputError(
        fmt::format("{} is a file, and the state needs a folder. Move it, or "
                    "name another --state-dir",
                    folders.state.string()));
  }
  // The state often lies inside the very repository that is searched.
  if (fs::create_directories(folders.state)) {
    vm::write_file(folders.state / ".gitignore", "*\n");
  }
  return StateLock(folders.lock());
}

db::Store open_store(const Folders& folders) {
  try {
    return db::Store(folders.database());
  } catch (const db::Unusable& problem) {
    throw model::InputError(problem.what());
  }
}

void refuse_auto_on_a_cluster(const config::Settings& settings) {
  if (settings.executor.kind == config::ExecutorKind::Slurm &&
      settings.machine.kind == config::MachineKind::Qemu &&
      settings.machine.clock == config::Clock::Real &&
      settings.machine.accel == config::Accel::Auto) {
    throw model::InputError(fmt::format(
        "{}: a trial boot here says nothing of the cluster's nodes. Set accel = \"kvm\" or "
        "\"tcg\" under [machine]",
        settings.file.string()));
  }
}

const Folders& with_work_folder(Folders& folders, const config::Executor& executor,
                                const db::Store& store) {
  const bool local = executor.kind == config::ExecutorKind::Local;
  folders.work = local ? folders.state : executor.shared_dir / ("culprit-" + store.id());
  return folders;
}

}  // namespace

Lab::Lab(config::Settings settings, const fs::path& state_dir, Access access)
    : settings_(std::move(settings)),
      folders_{.state = fs::absolute(state_dir).lexically_normal()},
      lock_(enter_state(folders_, access)),
      store_(open_store(folders_)),
      cache_(with_work_folder(folders_, settings_.executor, store_).artifacts()),
      catalog_(store_,
               [this](const std::string& variant) -> auto& { return settings_of(variant); }),
      ledger_(store_, measures()) {}

const config::Settings& Lab::settings_of(const std::string& variant) {
  if (const auto known = variants_.find(variant); known != variants_.end()) {
    return known->second;
  }
  config::Settings settings = variant == settings_.variant
                                  ? settings_
                                  : config::parse(settings_.text, settings_.file, variant);
  if (measures()) {
    if (settings.build) {
      build::check_tools(settings);
      settings.build = build::with_pinned_picks(repository(), *settings.build);
    }
    check_machine(settings);
    refuse_auto_on_a_cluster(settings);
    if (settings.machine.accel == config::Accel::Auto) {
      settings.machine.accel =
          held_accelerator_ ? *held_accelerator_ : choose_accelerator(settings.machine);
    }
  }
  return variants_.emplace(variant, std::move(settings)).first->second;
}

model::Setup Lab::setup(const std::string& variant) {
  constexpr std::array systems{"command", "linux", "netbsd", "freebsd"};
  const config::Settings& settings = settings_of(variant);
  std::vector<std::string> workloads;
  workloads.reserve(settings.workloads.size());
  for (const config::Workload& workload : settings.workloads) {
    const bool plain = settings.workloads.size() == 1 && workload.preset.empty();
    workloads.push_back(plain ? support::one_line(workload.command) : workload.name);
  }
  model::Setup setup{
      .system = systems.at(settings.build ? static_cast<std::size_t>(settings.build->system) : 0),
      .machine = describe(settings.machine),
      .workload = fmt::to_string(fmt::join(workloads, ", ")),
      .instruction_clock = settings.machine.clock == config::Clock::Instructions,
      .commit_url = settings.source.commit_url};
  if (setup.commit_url.empty() && repository_) {
    setup.commit_url = repository_->commit_url();
  }
  return setup;
}

const history::Repository& Lab::repository() {
  if (repository_) {
    return *repository_;
  }
  const std::string& source = settings_.source.repo;
  if (source.empty()) {
    throw model::InputError(fmt::format(
        "{} names no repository. Add repo = \"PATH\" under [source]", settings_.file.string()));
  }
  if (!history::is_url(source) && folders_.work == folders_.state) {
    return repository_.emplace(history::Repository::open(source));
  }
  try {
    if (measures()) {
      history::update_mirror(source, folders_.mirror());
    }
  } catch (const model::HostError& problem) {
    spdlog::warn("warning: going on with the commits fetched earlier: {}",
                 support::printable(problem.what()));
  }
  use_mirror();
  return *repository_;
}

void Lab::use_mirror() {
  range_rules_.clear();
  repository_.emplace(history::Repository::open(folders_.mirror()));
}

const build::RangeRules& Lab::range_rules(const std::string& variant) {
  const config::Settings& settings = settings_of(variant);
  if (!settings.build) {
    throw model::InputError(
        fmt::format("{} does not say how to build a commit. Add a [build] section with `system` "
                    "or `command`",
                    settings.file.string()));
  }
  return range_rules_.try_emplace(variant, repository(), settings).first->second;
}

Target Lab::target_at(const model::CommitId& commit, const std::string& variant) {
  return {.commit = commit, .variant = variant, .ranges = range_rules(variant).active_at(commit)};
}

BuildStatus Lab::build_of(const Target& target) {
  if (!target.commit) {
    return {.state = model::BuildState::Built, .artifact = target.ready_made, .clean = true};
  }
  return ledger_.build_of(catalog_.recipe_of(target), target.commit->hex(),
                          settings_of(target.variant).build.value());
}

std::vector<const LedgerRun*> Lab::runs_of(const Target& target, const std::string& workload) {
  const config::Settings& settings = settings_of(target.variant);
  const config::Workload& defined = workload_named(settings, workload);
  const BuildStatus build = build_of(target);
  const std::string commit = target.commit_hex();
  std::vector<const LedgerRun*> runs;
  for (const LedgerRun& run : ledger_.series(catalog_.series_of(target, workload), defined).runs) {
    if (run.attempt.commit == commit && ledger_.counts(run, build, defined, settings.machine)) {
      runs.push_back(&run);
    }
  }
  return runs;
}

db::Id Lab::take_up(const std::string& kind, const std::string& identity,
                    const std::string& details) {
  db::Transaction transaction = store_.transaction();
  search_ = store_.take_up_search(
      {.kind = kind, .identity = identity, .details = details, .config = settings_.text});
  catalog_.record_for(*search_);
  transaction.commit();
  return *search_;
}

model::Cost Lab::cost_of(db::Id search) const {
  const db::Totals totals = store_.totals_of(search);
  return {.builds = static_cast<std::size_t>(totals.builds),
          .runs = static_cast<std::size_t>(totals.runs),
          .seconds = totals.seconds};
}

}  // namespace culprit::run

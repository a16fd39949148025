#include "compare/columns.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "machine/machine.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::compare {
namespace {

constexpr std::size_t most_columns = 64;

std::vector<std::string> without_repeats(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

bool is_plainly_a_path(const std::string& name) {
  return name.starts_with('/') || name.starts_with('.');
}

void refuse_range(const std::string& name) {
  std::error_code unreadable;
  if (name.find("..") != std::string::npos && !is_plainly_a_path(name) &&
      !std::filesystem::exists(name, unreadable)) {
    throw model::InputError(fmt::format(
        "\"{}\" is a range. Name its ends one by one, as in `culprit compare v6.1 v6.6`",
        support::one_line(name)));
  }
}

void check_column_count(std::size_t columns) {
  if (columns < 2) {
    throw model::InputError(
        "a comparison needs two columns. Name a second revision or image, or use two "
        "[variant.NAME] sections of the config");
  }
  if (columns > most_columns) {
    throw model::InputError(fmt::format(
        "that makes {} columns, and a comparison has at most {}. Name fewer revisions, or choose "
        "with --variant",
        columns, most_columns));
  }
}

void check_ready_made_folder(const state::Session& session, const std::filesystem::path& folder,
                             const config::Settings& settings) {
  machine::machine_for(settings)->check_artifact(folder);
  const auto to_cache = std::filesystem::relative(session.state.folders().artifacts(), folder);
  if (!to_cache.empty() && *to_cache.begin() != "..") {
    throw model::InputError(
        fmt::format("{} holds culprit's own state, and cannot be copied into it. Name a folder "
                    "that holds only the artifact",
                    folder.string()));
  }
}

state::Target ready_made_at(state::Session& session, const std::string& path,
                            const config::Settings& settings) {
  if (std::filesystem::is_directory(path)) {
    check_ready_made_folder(session, path, settings);
  }
  state::Target target{.ready_made = session.state.cache().add_ready_made(path)};
  spdlog::info("{} is image {:.8}", support::one_line(path), target.ready_made);
  return target;
}

/// A revision wins over a file of the same name, which "./NAME" then reaches.
state::Target subject_named(state::Session& session, const std::string& name,
                            const config::Settings& settings) {
  if (is_plainly_a_path(name)) {
    return ready_made_at(session, name, settings);
  }
  std::error_code unreadable;
  const bool is_file = std::filesystem::exists(name, unreadable);
  if (settings.build) {
    try {
      return {.commit = session.project.repository().resolve(name, settings.source.branch)};
    } catch (const model::InputError&) {
      if (!is_file) {
        throw;
      }
    }
  }
  if (!is_file) {
    throw model::InputError(
        fmt::format("there is no file or folder \"{}\". If it is a revision, {} needs a [build] "
                    "section that says how to build it",
                    support::one_line(name), settings.file.string()));
  }
  return ready_made_at(session, name, settings);
}

std::string label_for(const Layout& layout, const std::string& name, const std::string& variant) {
  const std::string plain =
      support::one_line(variant.empty() ? name : fmt::format("{} [{}]", name, variant));
  std::string label = plain;
  for (int twin = 2; std::ranges::count(layout.columns, label, &Column::label) > 0; ++twin) {
    label = fmt::format("{} ({})", plain, twin);
  }
  return label;
}

}  // namespace

Layout lay_out_columns(state::Session& session, const std::vector<std::string>& names,
                       std::vector<std::string> variants, std::vector<std::string> workloads) {
  const config::Settings& settings = session.project.settings();
  variants = variants.empty() ? settings.variants : without_repeats(std::move(variants));
  if (variants.empty()) {
    variants.emplace_back();
  }
  std::ranges::for_each(names, refuse_range);
  check_column_count(names.size() * variants.size());
  if (workloads.empty()) {
    std::ranges::transform(settings.workloads, std::back_inserter(workloads),
                           &config::Workload::name);
  }
  Layout layout{.subjects = names.size(), .workloads = without_repeats(std::move(workloads))};
  for (const std::string& workload : layout.workloads) {
    state::workload_named(settings, workload);
  }
  // Mistakes show before an image of gigabytes is copied.
  for (const std::string& variant : variants) {
    session.project.settings_of(variant);
  }
  std::vector<state::Target> subjects;
  subjects.reserve(names.size());
  for (const std::string& name : names) {
    subjects.push_back(subject_named(session, name, session.project.settings_of(variants.front())));
  }
  for (const std::string& variant : variants) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      state::Target target = subjects[i];
      target.variant = variant;
      if (const auto commit = target.commit) {
        target = session.project.target_at(*commit, variant);
      }
      layout.columns.push_back({names[i], label_for(layout, names[i], variant), target});
    }
  }
  return layout;
}

std::string identity_of(state::Session& session, const Column& entry, const std::string& workload) {
  return session.keys.series_of(entry.target, workload) + entry.target.commit_hex();
}

}  // namespace culprit::compare

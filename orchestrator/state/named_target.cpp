#include "state/named_target.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "machine/machine.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::state {
namespace {

/// As culprit prints them.
constexpr std::size_t digits_of_an_id = 8;

std::string take_into_cache(const State& state, const config::Settings& settings,
                            const std::string& path) {
  if (std::filesystem::is_directory(path)) {
    machine::machine_for(settings)->check_artifact(path);
    const auto to_cache = std::filesystem::relative(state.folders().artifacts(), path);
    if (!to_cache.empty() && *to_cache.begin() != "..") {
      throw model::InputError(
          fmt::format("{} holds culprit's own state, and cannot be copied into it. Name a folder "
                      "that holds only the artifact",
                      path));
    }
  }
  std::string digest = state.cache().add_ready_made(path);
  spdlog::info("{} is image {:.{}}", support::one_line(path), digest, digits_of_an_id);
  return digest;
}

}  // namespace

bool is_plainly_a_path(const std::string& name) {
  return name.starts_with('/') || name.starts_with('.');
}

std::optional<std::string> ready_made_with_id(const State& state, const std::string& name) {
  const std::string id = boost::to_lower_copy(name.substr(name.starts_with("image ") ? 6 : 0));
  for (const std::string& digest : state.store().ready_made_artifacts()) {
    if (id.size() >= digits_of_an_id && digest.starts_with(id)) {
      return digest;
    }
  }
  return std::nullopt;
}

std::optional<std::string> ready_made_named(const State& state, const config::Settings& settings,
                                            const std::function<void()>& resolve_revision,
                                            const std::string& name) {
  if (is_plainly_a_path(name)) {
    return take_into_cache(state, settings, name);
  }
  if (auto digest = ready_made_with_id(state, name)) {
    return digest;
  }
  std::error_code unreadable;
  const bool is_file = std::filesystem::exists(name, unreadable);
  if (settings.build) {
    try {
      resolve_revision();
      return std::nullopt;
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
  return take_into_cache(state, settings, name);
}

Target target_named(const State& state, const Project& project, const std::string& name,
                    const std::string& variant) {
  const config::Settings& settings = project.settings_of(variant);
  model::CommitId commit;
  const auto ready_made = ready_made_named(
      state, settings, [&] { commit = project.repository().resolve(name, settings.source.branch); },
      name);
  return ready_made ? Target{.ready_made = *ready_made, .variant = variant}
                    : project.target_at(commit, variant);
}

}  // namespace culprit::state

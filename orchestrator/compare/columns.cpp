#include "compare/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "model/errors.h"
#include "model/mapped.h"
#include "state/named_target.h"
#include "support/text.h"

namespace culprit::compare {
namespace {

constexpr std::size_t most_columns = 64;

std::vector<std::string> without_repeats(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

void refuse_range(const std::string& name) {
  std::error_code unreadable;
  if (name.find("..") != std::string::npos && !state::is_plainly_a_path(name) &&
      !std::filesystem::exists(name, unreadable)) {
    throw model::InputError(fmt::format(
        "\"{}\" is a range. Name its ends one by one, as in `culprit compare v6.1 v6.6`",
        support::one_line(name)));
  }
}

void refuse_patch(const std::string& name) {
  const std::string extension = std::filesystem::path(name).extension();
  if (std::error_code unreadable;
      (extension == ".patch" || extension == ".diff" || extension == ".mbox") &&
      std::filesystem::is_regular_file(name, unreadable)) {
    throw model::InputError(
        fmt::format("{} is a patch, and no kernel or image. `culprit check` measures patches",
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
                       std::vector<std::string> variants,
                       const std::vector<std::string>& workloads) {
  const config::Settings& settings = session.project.settings();
  variants = variants.empty() ? settings.variants : without_repeats(std::move(variants));
  if (variants.empty()) {
    variants.emplace_back();
  }
  std::ranges::for_each(names, refuse_range);
  std::ranges::for_each(names, refuse_patch);
  check_column_count(names.size() * variants.size());
  Layout layout{.subjects = names.size(), .workloads = state::workloads_named(settings, workloads)};
  // Mistakes show before an image of gigabytes is copied.
  for (const std::string& variant : variants) {
    session.project.settings_of(variant);
  }
  const auto subjects = mapped(names, [&](const std::string& name) {
    return state::target_named(session.state, session.project, name, variants.front());
  });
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

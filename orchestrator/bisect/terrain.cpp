#include "bisect/terrain.h"

#include <fmt/format.h>

#include <algorithm>

#include "history/inert.h"
#include "model/errors.h"
#include "state/json.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::run {
namespace {

constexpr std::size_t longest_line = 5'000'000;
constexpr auto inert_topic = "inert commits";

/// The flags of as much of `chain` as the stored pieces cover, and at least of its first commit.
std::vector<bool> stored_inert_start(const db::Store& store, const std::string& subject,
                                     search::ChainCache::Chain chain) {
  std::vector<bool> inert{false};
  for (const db::AnnotationRow& row : store.annotations(inert_topic)) {
    if (row.subject != subject) {
      continue;
    }
    const auto piece = nlohmann::json::parse(row.details);
    const auto flags = piece.at("flags").get<std::string>();
    const auto rest = chain.subspan(inert.size() - 1);
    if (flags.size() < rest.size() && piece.at("from") == rest.front().hex() &&
        piece.at("to") == rest[flags.size()].hex()) {
      for (const char flag : flags) {
        inert.push_back(flag == '1');
      }
    }
  }
  return inert;
}

}  // namespace

Terrain::Terrain(Lab& lab, const SearchSpec& spec)
    : lab_(lab),
      variant_(spec.variant),
      atlas_(
          lab.repository(), [this](auto chain) { return settings_along(chain); },
          [this](auto chain) { return inert_along(chain); }) {
  atlas_.between(spec.old_end, spec.new_end);
}

Target Terrain::target_of(const search::Subject& subject) const {
  return {.commit = subject.commit, .variant = variant_, .ranges = ranges_in(subject.settings)};
}

search::Subject Terrain::subject_of(const Target& target) {
  return {target.commit.value(), settings_for(target.ranges)};
}

std::size_t Terrain::settings_for(const std::vector<std::size_t>& ranges) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(settings_, ranges) - settings_.begin());
  if (index == settings_.size()) {
    settings_.push_back(ranges);
  }
  return index;
}

std::vector<search::SettingsSpan> Terrain::settings_along(
    search::ChainCache::Chain chain) {
  if (chain.size() > longest_line) {
    throw model::InputError(
        fmt::format("the range is longer than the limit of {}. Search it in parts",
                    support::count_of(longest_line, "commit")));
  }
  std::vector<search::SettingsSpan> spans;
  for (const build::Segment& segment : lab_.range_rules(variant_).segments(chain)) {
    spans.push_back({segment.first, settings_for(segment.active)});
  }
  return spans;
}

// Reading every commit's changes can take minutes, so the answer is stored, in pieces: a line that
// grows every night then has only its new commits read.
std::optional<std::vector<bool>> Terrain::inert_along(search::ChainCache::Chain chain) {
  const config::Settings& settings = lab_.settings_of(variant_);
  history::Relevance relevance{.paths = settings.source.paths, .ignore = settings.source.ignore};
  std::vector<std::string> recipes;
  std::size_t built = 0;
  for (const auto& ranges : settings_) {
    recipes.push_back(lab_.catalog().recipe_of({chain.front(), {}, variant_, ranges}));
    built += lab_.ledger().commits_of(recipes.back()).size();
  }
  // What builds read is known well enough once both ends have been built.
  if (settings.build->system == config::System::Linux && built < 2) {
    return std::nullopt;
  }
  const std::string subject = support::digest_of_bytes(
      json_text({chain.front(), relevance.paths, relevance.ignore, recipes.front()}));
  std::vector<bool> inert = stored_inert_start(lab_.store(), subject, chain);
  const auto rest = chain.subspan(inert.size() - 1);
  if (rest.size() == 1) {
    return inert;
  }
  for (const std::string& recipe : recipes) {
    const auto inputs = lab_.store().build_inputs(recipe);
    relevance.inputs.insert(inputs.begin(), inputs.end());
  }
  auto more = history::inert_positions(lab_.repository(), rest, relevance);
  if (more.empty()) {
    return more;
  }
  std::string flags;
  for (std::size_t i = 1; i < more.size(); ++i) {
    inert.push_back(more[i]);
    flags += more[i] ? '1' : '0';
  }
  if (lab_.measures()) {
    lab_.store().annotate(
        inert_topic, subject,
        json_text({{"from", rest.front()}, {"to", rest.back()}, {"flags", flags}}));
  }
  return inert;
}

}  // namespace culprit::run

#include "state/catalog.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <set>

#include "build/build.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "state/json.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::run {
namespace {

/// All of a target but its commit.
std::string way_of_building(const Target& target) {
  std::string way =
      fmt::format("{}/{}/{}", target.variant, fmt::join(target.ranges, ","), target.ready_made);
  if (!target.revert.empty() || !target.cherry_pick.empty() || !target.patches.empty()) {
    way += json_text({target.revert, target.cherry_pick, target.patches});
  }
  return way;
}

void add_facts(model::Facts& facts, const std::string& part, const model::Facts& more) {
  for (const auto& [name, value] : more) {
    facts[fmt::format("{} {}", part, name)] = value;
  }
}

std::string differences(const model::Facts& before, const model::Facts& after) {
  constexpr std::size_t longest_shown = 70;
  std::set<std::string> names;
  for (const auto* facts : {&before, &after}) {
    for (const auto& [name, value] : *facts) {
      names.insert(name);
    }
  }
  std::vector<std::string> changes;
  for (const std::string& name : names) {
    const auto value_in = [&](const model::Facts& facts) {
      return facts.contains(name) ? support::valid_utf8(facts.at(name)) : "none";
    };
    const std::string was = value_in(before);
    const std::string is = value_in(after);
    if (was != is) {
      changes.push_back(std::max(was.size(), is.size()) > longest_shown
                            ? name
                            : fmt::format("{} (was {}, is {})", name, was, is));
    }
  }
  return support::one_line(fmt::to_string(fmt::join(changes, "; ")));
}

}  // namespace

Catalog::Catalog(const db::Store& store, SettingsOf settings_of)
    : store_(store), settings_of_(std::move(settings_of)) {
  if (const auto previous = store.latest_search({"run", "nightly"})) {
    previous_keys_ = store.keys_of(previous->id);
  }
}

model::Facts Catalog::recipe_facts(const Target& target) const {
  if (!target.commit) {
    return {{"ready-made", target.ready_made}};
  }
  const config::Settings& settings = settings_of_(target.variant);
  model::Facts facts =
      build::recipe_facts(settings, config::with_ranges(settings.build.value(), target.ranges));
  if (!target.revert.empty() || !target.cherry_pick.empty()) {
    facts["trial commits"] = json_text({{"revert", target.revert}, {"pick", target.cherry_pick}});
  }
  for (const std::string& patch : target.patches) {
    facts["trial patches"] += support::digest_of_path(patch);
  }
  return facts;
}

std::string Catalog::recipe_of(const Target& target) {
  return key_for(
      "recipe " + way_of_building(target), [this, target] { return recipe_facts(target); }, false);
}

std::string Catalog::series_of(const Target& target, const std::string& workload) {
  const auto facts_now = [this, target, workload] {
    recipe_of(target);
    const config::Settings& settings = settings_of_(target.variant);
    model::Facts facts;
    add_facts(facts, "build", sources_.at("recipe " + way_of_building(target)).facts);
    add_facts(facts, "machine", machine_facts(settings));
    add_facts(facts, "workload", workload_facts(settings, workload_named(settings, workload)));
    return facts;
  };
  return key_for(fmt::format("series {} {}", workload, way_of_building(target)), facts_now, true);
}

std::string Catalog::key_for(const std::string& role,
                             const std::function<model::Facts()>& facts_now, bool is_series) {
  if (recalled_ || keys_.contains(role)) {
    return keys_[role];
  }
  const model::Facts facts = facts_now();
  const std::string key = support::digest_of_facts(facts);
  db::Transaction transaction = store_.transaction();
  if (!is_series) {
    store_.add_recipe(key, json_text(facts));
  } else if (!store_.facts_of(key)) {
    store_.add_series(key, json_text(facts));
    say_why_series_is_new(role, key, facts);
  }
  if (search_) {
    store_.set_key(*search_, role, key);
  }
  transaction.commit();
  sources_[role] = {facts, facts_now};
  return keys_[role] = key;
}

void Catalog::say_why_series_is_new(const std::string& role, const std::string& key,
                                    const model::Facts& facts) const {
  const auto previous = previous_keys_.find(role);
  if (previous == previous_keys_.end()) {
    return;
  }
  const auto before = nlohmann::json::parse(store_.facts_of(previous->second).value_or("{}"));
  const std::string why = fmt::format(
      "This is a new series of measurements, because of a change in: {}. The earlier measurements "
      "are kept, and are not mixed with these.",
      differences(before.get<model::Facts>(), facts));
  spdlog::info("{}", why);
  store_.annotate(new_series_topic, key, json_text(why));
}

void Catalog::recall(db::Id search) {
  keys_ = store_.keys_of(search);
  recalled_ = true;
}

void Catalog::record_for(db::Id search) {
  search_ = search;
  for (const auto& [role, key] : keys_) {
    store_.set_key(search, role, key);
  }
}

std::optional<std::string> Catalog::changed_since() const {
  for (const auto& [role, source] : sources_) {
    if (const model::Facts now = source.facts_now(); now != source.facts) {
      return differences(source.facts, now);
    }
  }
  return std::nullopt;
}

const config::Workload& workload_named(const config::Settings& settings, const std::string& name) {
  std::vector<std::string> names;
  for (const config::Workload& workload : settings.workloads) {
    if (workload.name == name) {
      return workload;
    }
    names.push_back(workload.name);
  }
  throw model::InputError(fmt::format("{} has no workload named \"{}\". Choose from: {}",
                                      settings.file.string(), name, fmt::join(names, ", ")));
}

}  // namespace culprit::run

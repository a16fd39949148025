#include "state/keys.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "build/build.h"
#include "history/submodules.h"
#include "machine/machine.h"
#include "state/stored_json.h"
#include "support/digest.h"
#include "support/shell_facts.h"
#include "support/text.h"

namespace culprit::state {
namespace {

/// All of a target but its commit.
std::string way_of_building(const Target& target) {
  std::string way =
      fmt::format("{}/{}/{}", target.variant, fmt::join(target.ranges, ","), target.ready_made);
  if (target.amended()) {
    way += json_text({target.revert, target.cherry_pick, target.patches});
  }
  return way;
}

void add_facts(model::Facts& facts, const std::string& part, const model::Facts& more) {
  for (const auto& [name, value] : more) {
    facts[fmt::format("{} {}", part, name)] = value;
  }
}

model::Facts storable(model::Facts facts) {
  config::Secrets found;
  return config::facts_without_secrets(std::move(facts), found);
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
      changes.push_back(std::max(was.size(), is.size()) > longest_shown ||
                                support::is_digest(was) || support::is_digest(is)
                            ? name
                            : fmt::format("{} (was {}, is {})", name, was, is));
    }
  }
  return support::one_line(fmt::to_string(fmt::join(changes, "; ")));
}

std::string recipe_role(const Target& target) { return "recipe " + way_of_building(target); }

std::string series_role(const Target& target, const std::string& workload) {
  return fmt::format("series {} {}", workload, way_of_building(target));
}

model::Facts recipe_facts(const Project& project, const Target& target) {
  if (!target.commit) {
    return {{"ready-made", target.ready_made}};
  }
  const config::Settings& settings = project.settings_of(target.variant);
  model::Facts facts =
      build::recipe_facts(settings, config::with_ranges(settings.build.value(), target.ranges));
  for (const std::string& path : history::optional_submodules_of(project.repository())) {
    facts["submodule " + path] = "built";
  }
  if (!target.revert.empty() || !target.cherry_pick.empty()) {
    facts["trial commits"] = json_text({{"revert", target.revert}, {"pick", target.cherry_pick}});
  }
  for (const std::string& patch : target.patches) {
    facts["trial patches"] += support::digest_of_path(patch);
  }
  return facts;
}

std::string why_series_is_new(const std::string& stored_before, const model::Facts& facts) {
  return fmt::format(
      "This is a new series of measurements, because of a change in: {}. The earlier measurements "
      "are kept, and are not mixed with these.",
      differences(nlohmann::json::parse(stored_before).get<model::Facts>(), facts));
}

}  // namespace

std::string RecordedKeys::recipe_of(const Target& target) { return keys_[recipe_role(target)]; }

std::string RecordedKeys::series_of(const Target& target, const std::string& workload) {
  return keys_[series_role(target, workload)];
}

std::set<std::string> RecordedKeys::all_series_of(const std::string& workload) const {
  std::set<std::string> series;
  for (const auto& [role, key] : keys_) {
    if (role.starts_with(fmt::format("series {} ", workload))) {
      series.insert(key);
    }
  }
  return series;
}

const CurrentKeys::Entry& CurrentKeys::entry_for(const std::string& role,
                                                 const std::function<model::Facts()>& facts_now,
                                                 const Entry* recipe) {
  if (!entries_.contains(role)) {
    const model::Facts own = storable(facts_now());
    model::Facts facts = own;
    if (recipe != nullptr) {
      add_facts(facts, "build", recipe->facts);
    }
    model::Facts without_shell = facts;
    std::erase_if(without_shell, [](const auto& fact) {
      return fact.first.find(support::shell_fact) != std::string::npos;
    });
    // A migration may reword facts, and then their key is no longer their digest.
    const auto stored = store_.key_with(json_text(facts), json_text(without_shell));
    const std::string digest = support::digest_of_facts(facts);
    const std::string unused = store_.facts_of(digest) ? support::digest_of_bytes(digest) : digest;
    entries_[role] = {stored.value_or(unused), facts, own, facts_now, recipe};
  }
  return entries_.at(role);
}

const CurrentKeys::Entry& CurrentKeys::recipe_entry(const Target& target) {
  return entry_for(
      recipe_role(target), [this, target] { return recipe_facts(project_, target); }, nullptr);
}

std::string CurrentKeys::recipe_of(const Target& target) { return recipe_entry(target).key; }

std::string CurrentKeys::series_of(const Target& target, const std::string& workload) {
  const auto facts_now = [this, target, workload] {
    const config::Settings& settings = project_.settings_of(target.variant);
    model::Facts facts;
    const auto machine = machine::machine_for(settings);
    add_facts(facts, "machine", machine->facts());
    add_facts(facts, "workload", machine->workload_facts(workload_named(settings, workload)));
    return facts;
  };
  return entry_for(series_role(target, workload), facts_now, &recipe_entry(target)).key;
}

void CurrentKeys::record(std::optional<db::Id> search, std::optional<db::Id> previous) const {
  db::Transaction transaction = store_.transaction();
  auto earlier = store_.keys_of(previous.value_or(0));
  auto recorded = store_.keys_of(search.value_or(0));
  for (const auto& [role, entry] : entries_) {
    if (entry.recipe == nullptr) {
      store_.add_recipe(entry.key, json_text(entry.facts));
    } else {
      const auto before =
          store_.facts_of(entry.key) ? std::nullopt : store_.facts_of(earlier[role]);
      const std::string why = before ? why_series_is_new(*before, entry.facts) : "";
      store_.add_series(entry.key, json_text(entry.facts), why);
      if (before) {
        spdlog::info("{}", why);
      }
    }
    if (search && recorded[role] != entry.key) {
      store_.set_key(*search, role, entry.key);
    }
  }
  transaction.commit();
}

std::optional<std::string> CurrentKeys::changed_since(const std::vector<std::string>& keys) const {
  std::map<std::string, const Entry*> checked;
  for (const auto& [role, entry] : entries_) {
    for (const Entry* part : {&entry, entry.recipe}) {
      if (part != nullptr && std::ranges::count(keys, entry.key) > 0) {
        checked[part->key] = part;
      }
    }
  }
  for (const auto& [key, entry] : checked) {
    if (const model::Facts now = storable(entry->facts_now()); now != entry->own_facts) {
      return differences(entry->own_facts, now);
    }
  }
  return std::nullopt;
}

std::string tools_of_series(const db::Store& store, const std::string& series) {
  auto facts = nlohmann::json::parse(store.facts_of(series).value_or("{}")).get<model::Facts>();
  std::erase_if(facts, [](const auto& fact) {
    const std::string& name = fact.first;
    const bool is_input = name.starts_with("workload file ") ||
                          name.starts_with("workload program ") ||
                          name.starts_with(fmt::format("workload {}", support::shell_fact));
    return !is_input && name != "build toolchain" && name != "build compiler" &&
           name != "machine root" && name != fmt::format("workload {}", machine::shared_boot_fact);
  });
  return support::digest_of_facts(facts);
}

}  // namespace culprit::state

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "db/store.h"
#include "model/result.h"
#include "state/order.h"

namespace culprit::run {

/// Names the recipe that builds a target and the series that its runs belong to. A key is the
/// digest of all that could change a result, so unlike things never mix.
class Catalog {
 public:
  using SettingsOf = std::function<const config::Settings&(const std::string& variant)>;

  Catalog(const db::Store& store, SettingsOf settings_of);

  std::string recipe_of(const Target& target);
  std::string series_of(const Target& target, const std::string& workload);

  /// From now on, only the keys that this search used are given, and "" for any other. Nothing is
  /// asked of today's compiler or QEMU, so an old search reads as it was measured.
  void recall(db::Id search);

  /// Records every key, past and future, as used by this search.
  void record_for(db::Id search);

  /// What has changed on the host, or in the config's files, since a key was worked out.
  std::optional<std::string> changed_since() const;

 private:
  std::string key_for(const std::string& role, const std::function<model::Facts()>& facts_now,
                      bool is_series);
  model::Facts recipe_facts(const Target& target) const;
  void say_why_series_is_new(const std::string& role, const std::string& key,
                             const model::Facts& facts) const;

  struct Source {
    model::Facts facts;
    std::function<model::Facts()> facts_now;
  };
  const db::Store& store_;
  SettingsOf settings_of_;
  std::map<std::string, std::string> keys_;  ///< By role.
  std::map<std::string, Source> sources_;    ///< Likewise.
  std::map<std::string, std::string> previous_keys_;
  std::optional<db::Id> search_;
  bool recalled_ = false;
};

/// The topic of the annotation that says why a series, its subject, was started.
inline constexpr auto new_series_topic = "new series";

/// Throws model::InputError, listing the names, if there is no such workload.
const config::Workload& workload_named(const config::Settings& settings, const std::string& name);

}  // namespace culprit::run

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/store.h"
#include "model/result.h"
#include "state/project.h"
#include "state/request.h"

namespace culprit::state {

/// Names the recipe that builds a target and the series that its runs belong to. A key stands for
/// all that could change a result, so unlike things never mix.
class Keys {
 public:
  virtual ~Keys() = default;
  virtual std::string recipe_of(const Target& target) = 0;
  virtual std::string series_of(const Target& target, const std::string& workload) = 0;
};

/// The keys that a search used; any other is empty. Nothing is asked of today's compiler or QEMU.
class RecordedKeys : public Keys {
 public:
  RecordedKeys(const db::Store& store, db::Id search) : keys_(store.keys_of(search)) {}
  std::string recipe_of(const Target& target) override;
  std::string series_of(const Target& target, const std::string& workload) override;
  /// Under any build settings.
  std::set<std::string> all_series_of(const std::string& workload) const;

 private:
  std::map<std::string, std::string> keys_;  ///< By role.
};

/// The keys of the config and the tools as they are now.
class CurrentKeys : public Keys {
 public:
  CurrentKeys(const db::Store& store, const Project& project) : store_(store), project_(project) {}
  std::string recipe_of(const Target& target) override;
  std::string series_of(const Target& target, const std::string& workload) override;

  /// Stores the keys given out so far, as used by `search`. A new series that takes the place of
  /// one of the `previous` search is logged and stored with the reason.
  void record(std::optional<db::Id> search, std::optional<db::Id> previous = {}) const;
  /// What has changed on the host, or in the config's files, since one of `keys` was worked out.
  std::optional<std::string> changed_since(const std::vector<std::string>& keys) const;

 private:
  struct Entry {
    std::string key;
    model::Facts facts;
    model::Facts own_facts;  ///< Without those of the recipe, for a series.
    std::function<model::Facts()> facts_now;
    const Entry* recipe = nullptr;  ///< Of a series.
  };
  const Entry& entry_for(const std::string& role, const std::function<model::Facts()>& facts_now,
                         const Entry* recipe);
  const Entry& recipe_entry(const Target& target);

  const db::Store& store_;
  const Project& project_;
  std::map<std::string, Entry> entries_;  ///< By role.
};

/// The digest of those facts of a stored series that its workload's `prepare` can depend on.
std::string tools_of_series(const db::Store& store, const std::string& series);

}  // namespace culprit::state

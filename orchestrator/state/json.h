#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "model/commit.h"
#include "state/order.h"

// JSON for what the store and the workers' files hold.

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& to, const std::optional<Value>& value) {
    to = value ? json(*value) : json();
  }
  static void from_json(const json& from, std::optional<Value>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<Value>());
  }
};

template <>
struct nlohmann::adl_serializer<culprit::model::CommitId> {
  static void to_json(json& to, const culprit::model::CommitId& id) { to = id.hex(); }
  static void from_json(const json& from, culprit::model::CommitId& id) {
    id = culprit::model::CommitId::from_hex(from.get<std::string>());
  }
};

namespace culprit::run {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Target, commit, ready_made, variant, ranges, revert,
                                                cherry_pick, patches)

inline void to_json(nlohmann::json& to, const Order& order) {
  to = {{"run", order.kind == Order::Kind::Run},
        {"clean", order.kind == Order::Kind::CleanBuild},
        {"targets", order.targets},
        {"workload", order.workload}};
}

inline void from_json(const nlohmann::json& from, Order& order) {
  order.kind = from.at("clean").get<bool>() ? Order::Kind::CleanBuild : Order::Kind::Build;
  if (from.at("run").get<bool>()) {
    order.kind = Order::Kind::Run;
  }
  from.at("targets").get_to(order.targets);
  from.at("workload").get_to(order.workload);
}

/// Never throws: bytes that are not UTF-8, as a path may hold, are replaced.
inline std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace culprit::run

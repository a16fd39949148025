#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "config/machine_settings.h"
#include "model/comparison.h"
#include "model/function_cost.h"
#include "model/report.h"
#include "state/request.h"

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

template <culprit::model::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& to, Enum value) { to = culprit::model::name_of(value); }
  static void from_json(const json& from, Enum& value) {
    value = culprit::model::named<Enum>(from.get<std::string>());
  }
};

/// Defines the JSON of a struct. A field that is absent keeps its default, so that old rows open; a
/// field that is left out of the list does not compile.
#define CULPRIT_STORED(Type, ...)                                                          \
  void to_json(nlohmann::json& nlohmann_json_j, const Type& nlohmann_json_t) {             \
    [[maybe_unused]] const auto& [__VA_ARGS__] = nlohmann_json_t;                          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))               \
  }                                                                                        \
  void from_json(const nlohmann::json& stored, Type /* NOLINT(*-parentheses) */& opened) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(CULPRIT_READ_FIELD, __VA_ARGS__))             \
  }
#define CULPRIT_READ_FIELD(name) culprit::state::read_field(stored, #name, opened.name);

#define CULPRIT_DECLARE_STORED(Type)          \
  void to_json(nlohmann::json&, const Type&); \
  void from_json(const nlohmann::json&, Type /* NOLINT(*-parentheses) */&);

namespace culprit::vm {

NLOHMANN_JSON_SERIALIZE_ENUM(Accel,
                             {{Accel::Tcg, "tcg"}, {Accel::Kvm, "kvm"}, {Accel::Auto, "auto"}})

}  // namespace culprit::vm

namespace culprit::model {

CULPRIT_DECLARE_STORED(Verification)
CULPRIT_DECLARE_STORED(FunctionTime)
CULPRIT_DECLARE_STORED(FunctionCost)
CULPRIT_DECLARE_STORED(CallTime)
CULPRIT_DECLARE_STORED(LayoutCheck)
CULPRIT_DECLARE_STORED(Narrowing)
CULPRIT_DECLARE_STORED(Step)
CULPRIT_DECLARE_STORED(Measurement)
CULPRIT_DECLARE_STORED(Setup)
CULPRIT_DECLARE_STORED(Report)
CULPRIT_DECLARE_STORED(Comparison)

}  // namespace culprit::model

namespace culprit::state {

CULPRIT_DECLARE_STORED(Target)
CULPRIT_DECLARE_STORED(ProbeRequest)

template <typename Value>
void read_field(const nlohmann::json& object, const char* name, Value& value) {
  if (const auto field = object.find(name); field != object.end() && !field->is_null()) {
    field->get_to(value);
  }
}

/// Never throws: bytes that are not UTF-8, as a path may hold, are replaced.
std::string json_text(const nlohmann::json& value);
/// Unlike JSON, it carries such bytes, and infinities.
std::string as_cbor(const nlohmann::json& value);

}  // namespace culprit::state

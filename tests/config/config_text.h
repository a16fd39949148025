#pragma once

#include <string>

#include "config/settings.h"
#include "model/errors.h"

namespace culprit::config {

/// The least that makes a config, on its first two lines.
inline std::string with_workload(const std::string& rest) {
  return "[workload]\ncommand = 'true'\n" + rest;
}

inline Settings parsed(const std::string& text, const std::string& variant = {}) {
  return parse(text, "/project/culprit.toml", variant);
}

/// The message with which `text` is refused.
inline std::string refusal_of(const std::string& text, const std::string& variant = {}) {
  try {
    parsed(text, variant);
  } catch (const model::InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace culprit::config

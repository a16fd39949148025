#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace culprit::model {

/// An enum with a function `names_of` beside it, which spells its values in their order. The
/// database and JSON hold those names.
template <typename Enum>
concept Named = requires(Enum value) { names_of(value); };

template <Named Enum>
std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <Named Enum>
Enum named(std::string_view name) {
  const auto names = names_of(Enum());
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw std::invalid_argument("nothing is called " + std::string(name));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace culprit::model

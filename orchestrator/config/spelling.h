#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace culprit::config {

/// Equal but for letter case, blanks around them, and "-" for "_".
bool same_word(std::string_view a, std::string_view b);

/// The fix for an unknown word: `Did you mean "range"?`, or else `Choose from: a, b, c.`
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace culprit::config

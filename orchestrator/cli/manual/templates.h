#pragma once

#include <map>
#include <string>
#include <string_view>

namespace culprit::cli {

/// A file of this folder, compiled in, with each "@KEY@" replaced by its value.
std::string filled_template(std::string_view name,
                            const std::map<std::string, std::string>& values);

}  // namespace culprit::cli

#pragma once

#include <map>
#include <string_view>

// Files that are compiled into culprit, by name.
namespace culprit::vm {

const std::map<std::string_view, std::string_view>& guest_sources();    ///< By path below vm/.
const std::map<std::string_view, std::string_view>& helper_programs();  ///< Built from vm/helpers.

}  // namespace culprit::vm

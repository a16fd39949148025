#pragma once

#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

namespace culprit::workloads {

/// Each JSON object or array that starts a line of `output`. Other lines may stand around them, and
/// numbers that JSON does not allow, such as a bare -nan or Infinity, become strings.
std::vector<nlohmann::json> json_documents_in(std::string_view output);

}  // namespace culprit::workloads

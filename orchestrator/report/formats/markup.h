#pragma once

#include <string>
#include <string_view>

namespace culprit::report {

/// Untrusted text as the content of an HTML or XML element, or of a quoted attribute.
std::string escaped(std::string_view untrusted);

/// A file from page/, compiled in.
std::string_view page_file(std::string_view name);

}  // namespace culprit::report

#pragma once

#include <string>
#include <string_view>

namespace culprit::report {

/// A page that needs no other file. `title` is untrusted; `state` is a word for its badge.
std::string html_page(const std::string& title, std::string_view state, const std::string& body);

}  // namespace culprit::report

#pragma once

#include <string>
#include <vector>

namespace culprit::history {

/// The mailing lists that Linux's file MAINTAINERS, whose text is given, names for these files.
std::vector<std::string> lists_for(const std::string& maintainers,
                                   const std::vector<std::string>& files);

}  // namespace culprit::history

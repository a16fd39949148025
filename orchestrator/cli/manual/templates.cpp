#include "cli/manual/templates.h"

#include <boost/algorithm/string/replace.hpp>

namespace culprit::cli {

const std::map<std::string_view, std::string_view>& manual_templates();

std::string filled_template(std::string_view name,
                            const std::map<std::string, std::string>& values) {
  std::string text(manual_templates().at(name));
  for (const auto& [key, value] : values) {
    boost::replace_all(text, "@" + key + "@", value);
  }
  return text;
}

}  // namespace culprit::cli

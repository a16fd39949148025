#include "report/formats/markup.h"

#include <map>

#include "support/text.h"

namespace culprit::report {

const std::map<std::string_view, std::string_view>& page_files();

std::string escaped(std::string_view untrusted) {
  std::string text;
  for (const char c : support::printable(untrusted)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      text += c;
    } else {
      text += "&#" + std::to_string(c) + ";";
    }
    // XML has no way to write U+FFFE and U+FFFF; they become U+FFFD.
    if (text.ends_with("\xEF\xBF\xBE") || text.ends_with("\xEF\xBF\xBF")) {
      text.back() = '\xBD';
    }
  }
  return text;
}

std::string_view page_file(std::string_view name) { return page_files().at(name); }

}  // namespace culprit::report

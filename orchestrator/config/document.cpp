#include "config/document.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "model/errors.h"
#include "support/text.h"

namespace culprit::config {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
    const unsigned low = static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    units += static_cast<char16_t>(high << 8U | low);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string decoded(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0');
  const bool little_endian = bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[1] == 0);
  // Stray bytes do no harm in a comment; Value refuses a string that has any.
  std::string text =
      big_endian || little_endian ? from_utf16(bytes, big_endian) : support::valid_utf8(bytes);
  static const RE2 marks(R"(^\x{FEFF}+|\x{1A}$)");
  static const RE2 line_end(R"(\r+\n|\r)");
  RE2::GlobalReplace(&text, marks, "");
  RE2::GlobalReplace(&text, line_end, "\n");
  return text;
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number) {
    text.remove_prefix(text.find('\n') + 1);
  }
  return text.substr(0, text.find('\n'));
}

/// Mends what TOML forbids though it can mean only one thing: True, and no-break spaces from a web
/// page. Only a line that failed to parse is touched.
bool mend(std::string& text, std::string_view line) {
  static const RE2 capital_flag(R"(^[^"'#]*=\s*((?i)true|false)\b)");
  static const RE2 odd_space(R"(^([^"']*?)[\x{A0}\x{2000}-\x{200B}\x{202F}\x{FEFF}])");
  std::string mended(line);
  re2::StringPiece flag;
  if (RE2::PartialMatch(line, capital_flag, &flag)) {
    mended.replace(static_cast<std::size_t>(flag.data() - line.data()), flag.size(),
                   boost::to_lower_copy(std::string(flag)));
  }
  RE2::Replace(&mended, odd_space, R"(\1 )");
  if (mended == line) {
    return false;
  }
  text.replace(static_cast<std::size_t>(line.data() - text.data()), line.size(), mended);
  return true;
}

std::string syntax_fix(std::string_view cause, std::string_view line) {
  static const RE2 curly_quotes(R"([\x{2018}\x{2019}\x{201C}\x{201D}])");
  static const RE2 unquoted(R"(^[^"'#]*=\s*[^\s"'\[{])");
  if (RE2::PartialMatch(line, curly_quotes)) {
    return "Replace the curly quotes with straight ones.";
  }
  if (cause.find("escape sequence") != std::string_view::npos) {
    return "Put text with backslashes in 'single quotes'.";
  }
  if (cause.find("redefine") != std::string_view::npos) {
    return "Give each key and [section] once; for several workloads or metrics, write [[double]] "
           "brackets.";
  }
  if (RE2::PartialMatch(line, unquoted)) {
    return R"(Put the value in quotes, as in timeout = "2h".)";
  }
  return R"(Write each line as [section], key = "value" or # comment.)";
}

/// toml++ recurses once for each part of a dotted key, and has no limit of its own.
void refuse_deep_keys(const Document& document) {
  static const RE2 long_key(R"((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32})");
  re2::StringPiece key;
  const std::string& text = document.text;
  if (std::ranges::count(text, '.') > 1000 &&
      long_key.Match(text, 0, text.size(), RE2::UNANCHORED, &key, 1)) {
    refuse_at(fmt::format("{}:{}", document.name, std::count(text.data(), key.data(), '\n') + 1),
              "a key has more than 32 parts. Check that this is the right file.");
  }
}

}  // namespace

std::filesystem::path tidied(const std::filesystem::path& absolute) {
  std::filesystem::path tidy;
  for (const auto& part : absolute) {
    std::error_code error;
    if (part == ".." && std::filesystem::is_symlink(tidy, error)) {
      tidy = std::filesystem::weakly_canonical(tidy, error);
    }
    if (part == "..") {
      tidy = tidy.parent_path();
    } else if (part != "." && !part.empty()) {
      tidy /= part;
    }
  }
  return tidy;
}

void refuse_at(const std::string& place, const std::string& message) {
  throw model::InputError(support::printable(place + ": " + message));
}

Document parse_document(std::string_view bytes, const std::filesystem::path& file) {
  if (bytes.size() > max_config_size) {
    refuse_at(
        file.string(),
        fmt::format("the file is larger than {}, the limit for a config. Check that it is the "
                    "right one, and move long scripts into files of their own.",
                    support::format_size(max_config_size)));
  }
  Document document{.name = file.string(),
                    .folder = tidied(std::filesystem::absolute(file).parent_path()),
                    .text = decoded(bytes)};
  for (int mends = 0;; ++mends) {
    refuse_deep_keys(document);
    try {
      document.root = toml::parse(document.text);
      return document;
    } catch (const toml::parse_error& error) {
      const auto number = error.source().begin.line;
      const std::string_view line = line_of(document.text, number);
      if (mends == 200 || !mend(document.text, line)) {
        refuse_at(fmt::format("{}:{}", document.name, number),
                  fmt::format("not valid TOML ({}). {}\n  {}", error.description(),
                              syntax_fix(error.description(), line), line.substr(0, 200)));
      }
    }
  }
}

}  // namespace culprit::config

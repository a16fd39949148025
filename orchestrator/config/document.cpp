#include "config/document.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "model/errors.h"
#include "support/text.h"
#include "workloads/re2_text.h"

namespace culprit::config {
namespace {

/// A config starts with ASCII or a byte order mark, so its first two bytes tell UTF-16.
std::string as_utf8(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0');
  if (!big_endian && !bytes.starts_with("\xFF\xFE") && bytes.find('\0') != 1) {
    // Stray bytes do no harm in a comment; Value refuses a string that has any.
    return support::valid_utf8(bytes);
  }
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto* pair = reinterpret_cast<const unsigned char*>(&bytes[i]);
    units += static_cast<char16_t>(big_endian ? boost::endian::load_big_u16(pair)
                                              : boost::endian::load_little_u16(pair));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

/// Mends what TOML forbids though it can mean only one thing: other line ends, a final Ctrl-Z, and
/// outside strings and comments, True and the odd spaces of a web page.
std::string as_toml(std::string text) {
  static const RE2 marks(R"(^\x{FEFF}+|\x{1A}$)");
  static const RE2 line_end(R"(\r+\n|\r)");
  static const RE2 odd_space(R"([\x{A0}\x{2000}-\x{200B}\x{202F}\x{FEFF}])");
  static const RE2 token(
      fmt::format(R"((?s)(=(?:[ \t]|{0})*(?i:true|false)\b|{0})|)", odd_space.pattern()) +
      R"re(("""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#[^\n]*|\w+|.))re");
  RE2::GlobalReplace(&text, marks, "");
  RE2::GlobalReplace(&text, line_end, "\n");
  std::string mended;
  re2::StringPiece rest(text);
  for (std::string loose, kept; RE2::Consume(&rest, token, &loose, &kept);) {
    RE2::GlobalReplace(&loose, odd_space, " ");
    mended += boost::to_lower_copy(loose) + kept;
  }
  return mended.append(rest.data(), rest.size());
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number) {
    text.remove_prefix(text.find('\n') + 1);
  }
  return text.substr(0, text.find('\n'));
}

std::string syntax_fix(std::string_view cause, std::string_view line) {
  static const RE2 curly_quotes(R"([\x{2018}\x{2019}\x{201C}\x{201D}])");
  static const RE2 unquoted(R"(^[^"'#]*=\s*[^\s"'\[{])");
  if (RE2::PartialMatch(workloads::piece_of(line), curly_quotes)) {
    return "Replace the curly quotes with straight ones.";
  }
  if (cause.find("escape sequence") != std::string_view::npos) {
    return "Put text with backslashes in 'single quotes'.";
  }
  if (cause.find("redefine") != std::string_view::npos) {
    return "Give each key and [section] once; for several workloads or metrics, write [[double]] "
           "brackets.";
  }
  if (RE2::PartialMatch(workloads::piece_of(line), unquoted)) {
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
                    .text = as_toml(as_utf8(bytes))};
  refuse_deep_keys(document);
  try {
    document.root = toml::parse(document.text);
  } catch (const toml::parse_error& error) {
    const auto number = error.source().begin.line;
    const std::string_view line = line_of(document.text, number);
    refuse_at(fmt::format("{}:{}", document.name, number),
              fmt::format("not valid TOML ({}). {}\n  {}", error.description(),
                          syntax_fix(error.description(), line), line.substr(0, 200)));
  }
  return document;
}

}  // namespace culprit::config

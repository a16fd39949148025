#include "vm/host/text.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "vm/host/files.h"

namespace culprit::vm {

// The grammar is ECMA-48's.
std::string EscapeFilter::feed(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char byte : bytes) {
    if (byte == '\033') {
      state_ = State::Escape;
    } else if (state_ == State::ControlString && byte != '\n' && byte != '\r') {
      state_ = byte == '\a' ? State::Text : state_;
    } else if (state_ == State::Text || byte < ' ' || byte > '~') {
      state_ = State::Text;
      text += byte;
    } else if (state_ == State::ControlSequence) {
      state_ = byte >= '@' ? State::Text : state_;
    } else if (byte == '[' || byte == ']') {
      state_ = byte == '[' ? State::ControlSequence : State::ControlString;
    } else if (byte >= '0') {
      state_ = State::Text;
    }
  }
  return text;
}

std::string without_escapes(std::string_view text) {
  return text.find('\033') == std::string_view::npos ? std::string(text)
                                                     : EscapeFilter().feed(text);
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

std::string read_text_file(const std::filesystem::path& path) {
  std::string text(without_bom(read_file(path)));
  boost::replace_all(text, "\r\n", "\n");
  return text;
}

}  // namespace culprit::vm

#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

// Text as editors and terminals leave it.
namespace culprit::vm {

/// Drops a terminal's escape sequences, also where they span two pieces. None outlasts its line.
class EscapeFilter {
 public:
  std::string feed(std::string_view bytes);

 private:
  enum class State { Text, Escape, ControlSequence, ControlString };
  State state_ = State::Text;
};

std::string without_escapes(std::string_view text);

/// Without UTF-8's byte order mark at the start.
std::string_view without_bom(std::string_view text);

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

/// A file that a person wrote: without a byte order mark, and with "\n" for "\r\n".
std::string read_text_file(const std::filesystem::path& path);

}  // namespace culprit::vm

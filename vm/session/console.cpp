#include "vm/session/console.h"

#include <span>

namespace culprit::vm {
namespace {

/// Without the "[  12.345678] " that kernels put first.
std::string_view without_timestamp(std::string_view line) {
  const std::size_t end = line.find("] ");
  return line.starts_with('[') && end != std::string_view::npos ? line.substr(end + 2) : line;
}

std::optional<Symptom::Kind> diagnose(std::span<const Symptom> symptoms, std::string_view line) {
  for (const Symptom& symptom : symptoms) {
    const std::size_t at = line.find(symptom.text);
    if (symptom.place == Symptom::Place::LineStart ? at == 0 : at != std::string_view::npos) {
      return symptom.kind;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string PlainText::feed(std::string_view bytes) {
  std::string text;
  for (const char byte : escapes_.feed(bytes)) {
    const auto code = static_cast<unsigned char>(byte);
    if (byte == '\n' || byte == '\r') {
      text += '\n';
    } else if (byte == '\t' || (code >= ' ' && code != 0x7f)) {
      text += byte;
    }
  }
  return text;
}

void ConsoleWatcher::feed(std::string_view text) {
  constexpr std::size_t longest_line = 1000;
  for (const char letter : text) {
    if (letter != '\n') {
      line_ += letter;
      recent_ += letter;
    }
    if (!line_.empty() && (letter == '\n' || line_.size() >= longest_line)) {
      examine_line();
      failure_is_whole_ = failure_.has_value();
      line_.clear();
      recent_ += '\n';
    }
  }
  // A debugger's prompt never ends its line.
  examine_line();
  if (recent_.size() > 2 * longest_line) {
    recent_.erase(0, recent_.size() - longest_line);
  }
}

void ConsoleWatcher::examine_line() {
  if (failure_is_whole_) {
    return;
  }
  const std::string_view line = without_timestamp(line_);
  if (const auto kind = diagnose(system_of(os_).symptoms, line)) {
    failure_ = ConsoleFailure{*kind, std::string(line)};
  }
}

}  // namespace culprit::vm

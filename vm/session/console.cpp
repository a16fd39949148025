#include "vm/session/console.h"

#include <re2/re2.h>

#include <utility>

namespace culprit::vm {
namespace {

/// Without the "[  12.345678] " that kernels put first.
std::string_view without_timestamp(std::string_view line) {
  const std::size_t end = line.find("] ");
  return line.starts_with('[') && end != std::string_view::npos ? line.substr(end + 2) : line;
}

bool shows(std::string_view line, bool is_whole, std::string_view earlier, const Symptom& symptom) {
  switch (symptom.place) {
    case Symptom::Place::LineStart:
      return line.starts_with(symptom.text);
    case Symptom::Place::WholeLine:
      return is_whole && line == symptom.text;
    case Symptom::Place::StartOfRepeatedLine:
      return is_whole && line.starts_with(symptom.text) &&
             earlier.find(line) != std::string_view::npos;
    case Symptom::Place::Anywhere:
      break;
  }
  return line.find(symptom.text) != std::string_view::npos;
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
  constexpr std::size_t memory = 2000;
  for (const char letter : text) {
    if (letter != '\n') {
      line_ += letter;
    }
    if (!line_.empty() && (letter == '\n' || line_.size() >= longest_console_line)) {
      examine_line(true);
      is_past_failure_ = failure_.has_value();
      recent_ += std::exchange(line_, {}) + '\n';
      recent_.erase(0, recent_.size() > 2 * memory ? recent_.size() - memory : 0);
    }
  }
  // A debugger's prompt never ends its line.
  examine_line(false);
}

void ConsoleWatcher::examine_line(bool is_whole) {
  if (is_past_failure_) {
    return;
  }
  const std::string_view line = without_timestamp(line_);
  for (const auto symptoms : {system_of(os_).symptoms, common_symptoms()}) {
    for (const Symptom& symptom : symptoms) {
      if (shows(line, is_whole, recent_, symptom) &&
          (symptom.kind != Symptom::Kind::AtLoader || !has_booted_)) {
        failure_ = ConsoleFailure{symptom, std::string(line), recent_};
        return;
      }
    }
  }
}

std::string ConsoleWatcher::keys_for_debugger() {
  static const RE2 prompt(R"((db(\{\d+\})?|(\[\d+\])?kdb)> )");
  static const RE2 pager(R"((--db_more--|--More--|more> )$)");
  if (RE2::PartialMatch(line_, pager)) {
    feed("\n");
    return " ";
  }
  const bool asks = RE2::FullMatch(line_, prompt) && !std::exchange(asked_for_backtrace_, true);
  return asks ? "bt\r" : "";
}

}  // namespace culprit::vm

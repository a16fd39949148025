#include "vm/session/console.h"

#include <array>
#include <span>

namespace culprit::vm {
namespace {

struct Symptom {
  std::string_view text;
  Distress::Kind kind;
  bool starts_line = false;  ///< For text that is harmless elsewhere in a line.
};

// The first that matches counts: a kernel that finds nothing to run panics too, but never booted.
constexpr std::array linux_symptoms{
    Symptom{"Unable to mount root fs", Distress::Kind::CannotBoot},
    Symptom{"No working init found", Distress::Kind::CannotBoot},
    Symptom{"No init found", Distress::Kind::CannotBoot},
    Symptom{"not syncing: Requested init", Distress::Kind::CannotBoot},
    Symptom{"Initramfs unpacking failed", Distress::Kind::CannotBoot},
    Symptom{"Kernel panic - not syncing", Distress::Kind::Panic},
    Symptom{"Entering kdb", Distress::Kind::Panic},
    Symptom{"reboot: System halted", Distress::Kind::Halted},
    Symptom{"System halted instead", Distress::Kind::Halted},
    Symptom{"You are in emergency mode", Distress::Kind::CannotBoot},
    Symptom{"Give root password for maintenance", Distress::Kind::CannotBoot},
    Symptom{"(initramfs) ", Distress::Kind::CannotBoot, true},
    Symptom{"grub rescue>", Distress::Kind::CannotBoot, true},
};

constexpr std::array bsd_symptoms{
    Symptom{"panic: ", Distress::Kind::Panic, true},
    Symptom{"Fatal trap ", Distress::Kind::Panic, true},
    Symptom{"Fatal double fault", Distress::Kind::Panic, true},
    Symptom{"KDB: enter: ", Distress::Kind::Panic, true},
    Symptom{"Stopped at ", Distress::Kind::Panic, true},
    Symptom{"Stopped in pid ", Distress::Kind::Panic, true},
    Symptom{"db> ", Distress::Kind::Panic, true},
    Symptom{"db{", Distress::Kind::Panic, true},
    Symptom{"mountroot>", Distress::Kind::CannotBoot, true},
    Symptom{"root device: ", Distress::Kind::CannotBoot, true},
    Symptom{"root device (default", Distress::Kind::CannotBoot, true},
    Symptom{"pathname of shell or RETURN for", Distress::Kind::CannotBoot},
    Symptom{"can't load 'kernel'", Distress::Kind::CannotBoot},
    Symptom{"The operating system has halted", Distress::Kind::Halted},
};

/// Without the "[  12.345678] " that kernels put first.
std::string_view without_timestamp(std::string_view line) {
  const std::size_t end = line.find("] ");
  return line.starts_with('[') && end != std::string_view::npos ? line.substr(end + 2) : line;
}

std::optional<Distress::Kind> diagnose(std::span<const Symptom> symptoms, std::string_view line) {
  for (const Symptom& symptom : symptoms) {
    const std::size_t at = line.find(symptom.text);
    if (symptom.starts_line ? at == 0 : at != std::string_view::npos) {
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
      distress_is_whole_ = distress_.has_value();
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
  if (distress_is_whole_) {
    return;
  }
  const std::string_view line = without_timestamp(line_);
  const auto kind =
      os_ == Os::Linux ? diagnose(linux_symptoms, line) : diagnose(bsd_symptoms, line);
  if (kind) {
    distress_ = Distress{*kind, std::string(line)};
  }
}

}  // namespace culprit::vm

#include "vm/qemu/failures.h"

#include <fmt/format.h>

#include <csignal>

#include "vm/host/text.h"

namespace culprit::vm {
namespace {

Outcome crash_at(const Progress& progress) {
  return progress.is_up() ? Outcome::Panic : Outcome::Boot;
}

}  // namespace

SessionResult result_of(const ConsoleFailure& failure, const Progress& progress) {
  const std::string panic =
      fmt::format("the kernel panicked {}: {}", progress.moment(), failure.line);
  switch (failure.symptom.kind) {
    case Symptom::Kind::Panic:
      return {.outcome = Outcome::Panic, .reason = panic};
    case Symptom::Kind::InitDied:
      return {.outcome = crash_at(progress),
              .reason = fmt::format("the guest's first process died {}{}", progress.moment(),
                                    last_words(failure.lead_up))};
    case Symptom::Kind::Halted:
      return {.outcome = crash_at(progress), .reason = "the guest halted " + progress.moment()};
    case Symptom::Kind::AtLoader:
      return {.outcome = Outcome::Boot,
              .reason = "the boot loader got no further" + last_words(failure.lead_up)};
    case Symptom::Kind::CannotBoot:
      break;
  }
  const std::string_view cure = failure.symptom.cure;
  return {.outcome = crash_at(progress),
          .reason = fmt::format("the guest cannot boot: {}{}{}", failure.line,
                                cure.empty() ? "" : "\n", cure)};
}

SessionResult result_of(const Exit& qemu, std::string_view complaints, std::string_view console,
                        const Progress& progress) {
  // QEMU exits with 0 after a reset and after SIGTERM alike.
  const bool was_told_to = contains_any(complaints, {"terminating on signal"});
  if (qemu.ok() && !was_told_to) {
    if (progress.stage() == Stage::Shell) {
      return {};
    }
    const bool is_orderly =
        !progress.is_up() && contains_any(console, {"reboot: Restarting system", "ebooting..."});
    return {.outcome = crash_at(progress),
            .reason = fmt::format("the guest reset or powered off {}{}{}", progress.moment(),
                                  is_orderly ? "; if the image restarts after its first boot, boot "
                                               "it once by hand"
                                             : "",
                                  last_words(console))};
  }
  if (qemu.signal == 0 &&
      contains_any(complaints, {"kernel too old", "invalid kernel", "PVH", "could not load kernel",
                                "Couldn't load", "while loading elf"})) {
    return {.outcome = Outcome::Boot,
            .reason = "QEMU cannot load the kernel" + last_words(complaints)};
  }
  // A guest can crash QEMU, but not make others kill it.
  const bool crashed = qemu.signal == SIGABRT || qemu.signal == SIGSEGV || qemu.signal == SIGBUS;
  return {.outcome = Outcome::HostFault,
          .reason = fmt::format(
              "QEMU {} {}{}{}", was_told_to ? "was ended" : describe(qemu), progress.moment(),
              qemu.signal == SIGKILL ? ", perhaps for lack of memory" : "", last_words(complaints)),
          .if_repeated = crashed ? std::optional(crash_at(progress)) : std::nullopt};
}

std::optional<SessionResult> kvm_failure(std::string_view complaints, const Progress& progress) {
  for (const std::string_view sign : {"KVM internal error", "KVM: entry failed", "KVM: exception",
                                      "KVM: unknown exit", "error: kvm run failed"}) {
    if (const std::size_t at = complaints.find(sign); at != std::string_view::npos) {
      return SessionResult{
          .outcome = Outcome::HostFault,
          .reason = fmt::format("KVM stopped the guest {}: {}", progress.moment(),
                                complaints.substr(at, complaints.find('\n', at) - at)),
          .if_repeated = crash_at(progress)};
    }
  }
  return std::nullopt;
}

}  // namespace culprit::vm

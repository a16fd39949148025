#include "vm/qemu/trials.h"

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "vm/host/files.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/image/disk_image.h"
#include "vm/session/embedded.h"
#include "vm/session/progress.h"

namespace culprit::vm {
namespace {

constexpr std::string_view sign_of_life = "alive";

std::string x86_boot_sector() {
  // It first counts down from 2^24, which takes a minute where /dev/kvm interprets each
  // instruction.
  std::string code = "\x66\xb9\xff\xff\xff";  // mov ecx, 0x00ffffff
  code += '\0';
  code += "\x66\x49\x75\xfc";  // dec ecx; jnz to that
  code += "\xba\xf8\x03";      // mov dx, 0x3f8, the first serial port
  for (const char letter : sign_of_life) {
    code += {'\xb0', letter, '\xee'};  // mov al, letter; out dx, al
  }
  code += "\xf4\xeb\xfd";  // hlt, for ever
  code.resize(510);
  code += "\x55\xaa";
  code.resize(std::size_t{1} << 20U);  // Firmware cannot read a disk smaller than a cylinder.
  return code;
}

std::string aarch64_firmware() {
  std::string code;
  const auto emit = [&code](std::uint32_t word) {
    for (unsigned shift = 0; shift < 32; shift += 8) {
      code += static_cast<char>(word >> shift);
    }
  };
  emit(0xd2a12000);  // mov x0, 0x09000000, the serial port of the board "virt"
  for (const char letter : sign_of_life) {
    emit(0x52800001U | static_cast<std::uint32_t>(letter) << 5U);  // mov w1, letter
    emit(0xb9000001);                                              // str w1, [x0]
  }
  emit(0x14000000);  // b .
  return code;
}

class TrialGuest {
 public:
  TrialGuest(const MachineSpec& like, Accel accel) {
    const std::filesystem::path code = folder_.path() / "code";
    write_file(code, like.is_x86() ? x86_boot_sector() : aarch64_firmware());
    const MachineSpec machine{.accel = accel,
                              .arch = like.arch,
                              .qemu = like.qemu,
                              .qemu_args = {"-serial", "stdio"},
                              .memory = 32 * mebibyte,
                              .disk_model = "ide"};
    Launch launch;
    if (like.is_x86()) {
      launch.disks.emplace_back().file = code;
    } else {
      launch.firmware = {"-bios", code};
    }
    qemu_.emplace(Command{.arguments = qemu_arguments(machine, launch)},
                  Streams{.out = serial_.write_end.number()});
  }

  /// Empty if it has neither printed nor ended by then.
  std::optional<bool> comes_alive(std::chrono::steady_clock::duration patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    do {
      const bool ended = qemu_->wait(std::chrono::milliseconds(10)).has_value();
      output_ += read_available(serial_.read_end.number());
      if (const bool alive = output_.find(sign_of_life) != std::string::npos; alive || ended) {
        return alive;
      }
    } while (std::chrono::steady_clock::now() < deadline);
    return std::nullopt;
  }

 private:
  TemporaryFolder folder_;
  Pipe serial_ = Pipe::open();
  std::optional<Process> qemu_;
  std::string output_;
};

}  // namespace

bool kvm_works(const MachineSpec& machine) {
  constexpr std::chrono::steady_clock::duration longest = std::chrono::minutes(2);
  constexpr int emulation_factor = 10;
  const std::string host = host_architecture();
  if (machine.is_x86() ? host != "x86_64" : machine.arch != "aarch64" || host != "aarch64") {
    return false;
  }
  TrialGuest trial(machine, Accel::Kvm);
  if (const auto alive =
          trial.comes_alive(machine.accel == Accel::Kvm ? longest : std::chrono::seconds(3));
      alive || machine.accel == Accel::Kvm) {
    return alive.value_or(false);
  }
  const auto start = std::chrono::steady_clock::now();
  TrialGuest(machine, Accel::Tcg).comes_alive(longest);
  const auto emulated = std::chrono::steady_clock::now() - start;
  return trial.comes_alive(std::min(emulation_factor * emulated, longest)).value_or(false);
}

std::optional<std::string> qemu_objection(const MachineSpec& machine,
                                          const std::filesystem::path& folder) {
  Command command{.folder = folder};
  // This trial has no kernel, and QEMU refuses these without one.
  const std::vector<std::string> words = qemu_arguments(machine, {});
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "-initrd" || words[i] == "-append" || words[i] == "-dtb") {
      ++i;
    } else {
      command.arguments.push_back(words[i]);
    }
  }
  command.arguments.insert(command.arguments.end(), {"-S", "-monitor", "stdio"});
  const Output output = run(command, {.input = "quit\n", .timeout = std::chrono::seconds(20)});
  if (output.exit.code == 0) {
    return std::nullopt;
  }
  return last_words(output.err);
}

std::optional<std::filesystem::path> write_plugin(const MachineSpec& machine,
                                                  const std::filesystem::path& folder) {
  // The versions of the interface that QEMU takes up to 8.2, from 9.0, and from 11.1.
  for (const int version : {1, 2, 7}) {
    auto file = std::filesystem::absolute(folder / ("count-plugin.so." + std::to_string(version)));
    write_file(file, helper_programs().at("count-plugin.so"));
    const Command trial{.arguments = {qemu_program(machine), "-machine", "none", "-display", "none",
                                      "-monitor", "stdio", "-plugin",
                                      "file=" + option_value(file)}};
    if (run(trial, {.input = "quit\n", .timeout = std::chrono::minutes(1)}).exit.ok()) {
      return file;
    }
  }
  return std::nullopt;
}

bool loads_plugin(const MachineSpec& machine) {
  return write_plugin(machine, TemporaryFolder().path()).has_value();
}

std::string qemu_version(const std::string& program) {
  const std::string text =
      run({.arguments = {program, "--version"}}, {.timeout = std::chrono::minutes(1)}).out;
  return text.substr(0, text.find('\n'));
}

}  // namespace culprit::vm

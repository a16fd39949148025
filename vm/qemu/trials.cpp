#include "vm/qemu/trials.h"

#include <cstdint>

#include "vm/host/files.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/session/progress.h"

namespace culprit::vm {
namespace {

constexpr std::string_view sign_of_life = "alive";

std::string x86_boot_sector() {
  std::string code = "\xba\xf8\x03";  // mov dx, 0x3f8, the first serial port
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

}  // namespace

bool kvm_works(MachineSpec machine, std::chrono::milliseconds patience) {
  const bool x86 = machine.is_x86() && host_architecture() == "x86_64";
  if (!x86 && (machine.arch != "aarch64" || host_architecture() != "aarch64")) {
    return false;
  }
  const TemporaryFolder folder;
  const std::filesystem::path code = folder.path() / "code";
  write_file(code, x86 ? x86_boot_sector() : aarch64_firmware());
  machine = {.accel = Accel::Kvm,
             .arch = machine.arch,
             .qemu = machine.qemu,
             .qemu_args = {"-serial", "stdio"},
             .memory = 32 * mebibyte,
             .disk_model = "ide"};
  Launch launch;
  if (x86) {
    launch.disks = {{.file = code}};
  } else {
    machine.qemu_args.insert(machine.qemu_args.end(), {"-bios", code});
  }

  const Pipe serial = Pipe::open();
  Process qemu({.arguments = qemu_arguments(machine, launch)}, {.out = serial.write_end.number()});
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::string output;
  for (bool running = true; running && output.find(sign_of_life) == std::string::npos;) {
    running =
        !qemu.wait(std::chrono::milliseconds(10)) && std::chrono::steady_clock::now() < deadline;
    output += read_available(serial.read_end.number());
  }
  return output.find(sign_of_life) != std::string::npos;
}

std::optional<std::string> qemu_objection(const MachineSpec& machine,
                                          const std::filesystem::path& folder) {
  Command command{.arguments = qemu_arguments(machine, {}), .folder = folder};
  command.arguments.insert(command.arguments.end(), {"-S", "-monitor", "stdio"});
  const Output output = run(command, {.input = "quit\n", .timeout = std::chrono::seconds(20)});
  if (output.exit.code == 0) {
    return std::nullopt;
  }
  return last_words(output.err);
}

std::string qemu_version(const std::string& program) {
  const std::string text =
      run({.arguments = {program, "--version"}}, {.timeout = std::chrono::minutes(1)}).out;
  return text.substr(0, text.find('\n'));
}

}  // namespace culprit::vm

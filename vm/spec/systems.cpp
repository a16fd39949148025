#include "vm/spec/systems.h"

#include <algorithm>
#include <array>

namespace culprit::vm {
namespace {

using enum Symptom::Kind;
using enum Symptom::Place;

// A kernel that finds nothing to run panics too, but never booted.
constexpr auto linux_symptoms = std::to_array<Symptom>({
    {"Unable to mount root fs", CannotBoot},
    {"No working init found", CannotBoot},
    {"No init found", CannotBoot},
    {"not syncing: Requested init", CannotBoot},
    {"Initramfs unpacking failed", CannotBoot},
    {"not syncing: Attempted to kill init", InitDied},
    {"Kernel panic - not syncing", Panic},
    {"Entering kdb", Panic},
    {"reboot: System halted", Halted},
    {"System halted instead", Halted},
    {"You are in emergency mode", CannotBoot},
    {"Give root password for maintenance", CannotBoot},
    {"(initramfs) ", CannotBoot, LineStart},
    {"grub rescue>", CannotBoot, LineStart},
});

constexpr auto bsd_symptoms = std::to_array<Symptom>({
    {"panic: ", Panic, LineStart},
    {"Fatal trap ", Panic, LineStart},
    {"Fatal double fault", Panic, LineStart},
    {"KDB: enter: ", Panic, LineStart},
    {"Stopped at ", Panic, LineStart},
    {"Stopped in pid ", Panic, LineStart},
    {"db> ", Panic, LineStart},
    {"db{", Panic, LineStart},
    {"mountroot>", CannotBoot, LineStart},
    {"root device: ", CannotBoot, LineStart},
    {"root device (default", CannotBoot, LineStart},
    {"pathname of shell or RETURN for", CannotBoot},
    {"can't load 'kernel'", CannotBoot},
    {"The operating system has halted", Halted},
});

constexpr auto other_symptoms = std::to_array<Symptom>({
    {"panic: ", Panic, LineStart},
    {": panic: ", Panic},
});

// A row that leaves out a field does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"
constexpr std::array system_table{
    // An oops leaves a kernel whose timings mean nothing. The self-tests of ciphers go on for
    // seconds after the boot, and the timer check fails on a busy host.
    System{.os = Os::Linux,
           .name = "linux",
           .symptoms = linux_symptoms,
           .kernel_arguments = "console={console} quiet oops=panic panic=-1 random.trust_cpu=on "
                               "cryptomgr.notests",
           .x86_kernel_arguments = " no_timer_check",
           .fixed_addresses = "nokaslr",
           .kernel_path = "",
           .first_disk = {"vda", "sda", "sda", "sda", "nvme0n1"},
           .disk_patterns = "/dev/[vsh]d[a-h] /dev/nvme?n?",
           .loopback = "lo",
           .is_like_host = true},
    System{.os = Os::NetBsd,
           .name = "netbsd",
           .symptoms = bsd_symptoms,
           .kernel_arguments = "root={disk} console=com rw",
           .x86_kernel_arguments = "",
           .fixed_addresses = "",
           .kernel_path = "/netbsd",
           .first_disk = {"ld0a", "sd0a", "wd0a", "wd0a", "ld0a"},
           .disk_patterns = "/dev/r[lws]d[0-3]d /dev/r[lws]d[0-3]c",
           .loopback = "lo0",
           .is_like_host = false},
    System{.os = Os::FreeBsd,
           .name = "freebsd",
           .symptoms = bsd_symptoms,
           .kernel_arguments = "vfs.root.mountfrom=ufs:/dev/{disk} console=comconsole",
           .x86_kernel_arguments = "",
           .fixed_addresses = "",
           .kernel_path = "/boot/kernel/kernel",
           .first_disk = {"vtbd0", "da0", "ada0", "ada0", "nda0"},
           .disk_patterns = "/dev/vtbd? /dev/*da? /dev/ad? /dev/nvd?",
           .loopback = "lo0",
           .is_like_host = false},
    System{.os = Os::Other,
           .name = "other",
           .symptoms = other_symptoms,
           .kernel_arguments = "",
           .x86_kernel_arguments = "",
           .fixed_addresses = "",
           .kernel_path = "",
           .first_disk = {"", "", "", "", ""},
           .disk_patterns = "",
           .loopback = "lo0",
           .is_like_host = false},
};
#pragma GCC diagnostic pop

constexpr bool has_a_row_for_each_os() {
  std::size_t index = 0;
  return system_table.size() == static_cast<std::size_t>(Os::Other) + 1 &&
         std::ranges::all_of(system_table, [&](const System& row) {
           return static_cast<std::size_t>(row.os) == index++;
         });
}
static_assert(has_a_row_for_each_os());

}  // namespace

std::span<const System> systems() { return system_table; }

const System& system_of(Os os) { return system_table.at(static_cast<std::size_t>(os)); }

}  // namespace culprit::vm

#include "vm/spec/systems.h"

#include <algorithm>
#include <array>

namespace culprit::vm {
namespace {

using enum Symptom::Kind;
using enum Symptom::Place;

constexpr std::string_view first_boot_cure =
    "It is a first-boot wizard, whose answers no run keeps. Boot the image once by hand and answer "
    "it, or with a built kernel add systemd.firstboot=0 to machine.kernel_args";
constexpr std::string_view old_kernel_cure =
    "The host's busybox, like all that uses today's glibc, crashes on Linux before 2.6.29. Boot an "
    "image of the kernel's time, or an initrd of your own with a `console` workload";
constexpr std::string_view password_cure =
    "No run keeps a new password. Boot the image once by hand and change it";

constexpr auto symptoms_of_any_system = std::to_array<Symptom>({
    {"grub> ", AtLoader, LineStart},
    {"grub rescue>", AtLoader, LineStart},
    {"Shell> ", AtLoader, LineStart},
    {"BdsDxe: No bootable option", CannotBoot},
    {"You are required to change your password", CannotBoot, Anywhere, password_cure},
    {"your password has expired", CannotBoot, Anywhere, password_cure},
});

// A kernel that finds nothing to run panics too, but never booted.
constexpr auto linux_symptoms = std::to_array<Symptom>({
    {"Unable to mount root fs", CannotBoot},
    {"No working init found", CannotBoot},
    {"No init found", CannotBoot},
    {"not syncing: Requested init", CannotBoot},
    {"Initramfs unpacking failed", CannotBoot},
    {"init.sh[1]: segfault at", CannotBoot, Anywhere, old_kernel_cure},
    {"not syncing: Attempted to kill init", InitDied},
    {"Kernel panic - not syncing", Panic},
    {"Entering kdb", Panic},
    // A kernel that its own loader started may go on after an oops.
    {"Oops: 0", Panic},
    {"Internal error: Oops", Panic},
    {"Oops [#1]", Panic},
    {": 0000 [#1]", Panic},
    {"reboot: System halted", Halted},
    {"System halted instead", Halted},
    {"You are in emergency mode", CannotBoot},
    {"Give root password for maintenance", CannotBoot},
    {"(initramfs) ", CannotBoot, LineStart},
    {"Entering emergency mode", CannotBoot},
    {"Cannot open access to console, the root account is locked", CannotBoot},
    {"Please configure your system", CannotBoot, Anywhere, first_boot_cure},
    {"Please configure the system", CannotBoot, Anywhere, first_boot_cure},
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
    {"> ", AtLoader, WholeLine},
    // With a menu, NetBSD's loader tries the same kernel for ever. Once, it may find another.
    {"boot: ", AtLoader, StartOfRepeatedLine},
    {"OK ", AtLoader, WholeLine},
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
           .kvm_cpu = "host,+invtsc",
           .script = "linux.sh",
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
           // Older kernels save all the state that the CPU has, and AMX has 8 KiB of it.
           .kvm_cpu = "host,+invtsc,-amx-tile",
           .script = "bsd.sh",
           .first_disk = {"ld0a", "sd0a", "wd0a", "wd0a", "ld0a"},
           .disk_patterns = "/dev/r[lws]d[0-7]d /dev/r[lws]d[0-7]c",
           .loopback = "lo0",
           .is_like_host = false},
    System{.os = Os::FreeBsd,
           .name = "freebsd",
           .symptoms = bsd_symptoms,
           .kernel_arguments = "vfs.root.mountfrom=ufs:/dev/{disk} console=comconsole",
           .x86_kernel_arguments = "",
           .fixed_addresses = "",
           .kernel_path = "/boot/kernel/kernel",
           .kvm_cpu = "host,+invtsc",
           .script = "bsd.sh",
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
           .kvm_cpu = "host,+invtsc",
           .script = "bsd.sh",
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

std::span<const Symptom> common_symptoms() { return symptoms_of_any_system; }

std::span<const System> systems() { return system_table; }

const System& system_of(Os os) { return system_table.at(static_cast<std::size_t>(os)); }

}  // namespace culprit::vm

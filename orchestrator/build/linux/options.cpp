#include "build/linux/options.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "build/inputs.h"
#include "model/errors.h"
#include "vm/spec/devices.h"

namespace culprit::build {
namespace {

void set_each(Kconfig& options, const std::string& names, const std::string& value = "y") {
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    options.set(name, value);
  }
}

void add_platform(Kconfig& options, const config::Machine& machine) {
  if (machine.is_x86()) {
    options.set("64BIT", machine.arch == "x86_64" ? "y" : "n");
    set_each(options, "SERIAL_8250 SERIAL_8250_CONSOLE");
    if (machine.accel != config::Accel::Tcg) {
      set_each(options, "HYPERVISOR_GUEST PARAVIRT KVM_GUEST");
    }
  } else {
    set_each(options, "PCI PCI_HOST_GENERIC " + vm::linux_results_driver(machine).options);
    if (machine.arch.starts_with("aarch64") || machine.arch.starts_with("arm")) {
      set_each(options, "SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE");
    } else if (machine.arch.starts_with("riscv")) {
      set_each(options, "SERIAL_8250 SERIAL_8250_CONSOLE SERIAL_OF_PLATFORM");
    }
  }
  if (machine.cpus > 1) {
    set_each(options, machine.is_x86() ? "SMP ACPI" : "SMP");
  }
}

/// What systemd insists on, and what mounts an image's EFI partition.
constexpr auto image_options =
    "CGROUPS EPOLL SIGNALFD TIMERFD EVENTFD INOTIFY_USER FHANDLE NET UNIX TMPFS_XATTR "
    "TMPFS_POSIX_ACL AUTOFS_FS SECCOMP EFI_PARTITION MSDOS_PARTITION VFAT_FS NLS_CODEPAGE_437 "
    "NLS_ISO8859_1 NLS_ASCII NLS_UTF8";

/// What a distribution's programs take for granted.
constexpr auto root_options =
    "EPOLL SIGNALFD TIMERFD EVENTFD NET UNIX INET SYSVIPC AIO ADVISE_SYSCALLS UNIX98_PTYS";

}  // namespace

Kconfig base_file_options(const config::Build& build) {
  if (!has_config_file(build)) {
    return {};
  }
  Kconfig options = Kconfig::parse(read_input(build.base_config, "build.base_config"));
  if (options.names().empty()) {
    throw model::InputError(fmt::format(
        "build.base_config: {} sets no option; give an uncompressed .config, or a make target",
        build.base_config));
  }
  return options;
}

Kconfig preferred_options(const config::Settings& settings) {
  Kconfig options;
  // Each of these would put the commit's hash, the time or a new key into every build.
  set_each(options, "LOCALVERSION_AUTO IKHEADERS MODULE_SIG MODULE_SIG_ALL MODULE_SIG_FORCE", "n");
  // A distribution's config names files that only its own source package has.
  set_each(options, "SYSTEM_TRUSTED_KEYS SYSTEM_REVOCATION_KEYS", "\"\"");
  // Old commits meet new compilers.
  set_each(options, "WERROR", "n");
  if (settings.machine.is_qemu_guest()) {
    // Quick to pack and to unpack, and readable by the guest's modprobe.
    set_each(options,
             "KERNEL_BZIP2 KERNEL_LZMA KERNEL_XZ KERNEL_ZSTD MODULE_COMPRESS MODULE_COMPRESS_GZIP "
             "MODULE_COMPRESS_XZ MODULE_COMPRESS_ZSTD",
             "n");
    set_each(options, "KERNEL_GZIP MODULE_COMPRESS_NONE");
  }
  return options;
}

Kconfig fragment_options(const config::Build& build) {
  Kconfig options;
  for (const std::filesystem::path& file : build.fragments) {
    const std::string text = read_input(file, "build.fragments");
    const Kconfig fragment = Kconfig::parse(text);
    if (fragment.names().empty() && text.find('=') < text.find('#')) {
      throw model::InputError(fmt::format(
          "build.fragments: {} sets no option; write lines such as CONFIG_SMP=y", file.string()));
    }
    options.lay_over(fragment);
  }
  return options;
}

Kconfig guest_options(const config::Settings& settings) {
  const config::Machine& machine = settings.machine;
  Kconfig options;
  if (machine.is_lab()) {
    // Its modules must not meet those of the machine's own kernel.
    options.set("LOCALVERSION", R"("-culprit")");
    set_each(
        options,
        "BLK_DEV_INITRD RD_GZIP PROC_FS SYSFS KEXEC WATCHDOG SOFT_WATCHDOG KALLSYMS PERF_EVENTS");
    // With tinyconfig's unwinder, perf gets no callers. The usual one changes no code.
    options.set("UNWINDER_GUESS", "n");
  }
  if (!machine.is_qemu_guest()) {
    return options;
  }
  set_each(options,
           "PRINTK TTY BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT PROC_FS DEVTMPFS FUTEX MULTIUSER "
           "POSIX_TIMERS SHMEM TMPFS FILE_LOCKING");
  add_platform(options, machine);
  const bool downloads = std::ranges::any_of(
      settings.workloads, [](const config::Workload& work) { return work.download.has_value(); });
  const bool has_card = downloads || !machine.network_card.empty();
  const bool needs_space = std::ranges::any_of(
      settings.workloads, [](const config::Workload& work) { return work.disk_space > 0; });
  if (downloads || needs_space || machine.image || machine.root.exists() ||
      machine.scratch_disk > 0) {
    set_each(options, "PCI BLOCK BLK_DEV SYSFS EXT4_FS DEVTMPFS_MOUNT " +
                          vm::linux_disk_driver(machine).options);
  }
  if (has_card || std::ranges::any_of(settings.workloads, &config::Workload::needs_network)) {
    set_each(options, "NET INET UNIX");
  }
  if (has_card) {
    const std::string driver = vm::linux_card_driver(machine).options;
    set_each(options, "PCI SYSFS NETDEVICES");
    set_each(options, driver.starts_with("VIRTIO") ? "NET_CORE " + driver : driver);
  }
  return options;
}

Kconfig missing_options(const config::Settings& settings, const config::Build& build) {
  const config::Machine& machine = settings.machine;
  const Kconfig fragments = fragment_options(build);
  Kconfig given = base_file_options(build);
  given.lay_over(fragments);
  Kconfig options;
  // Lockdown turns MODULE_SIG on again.
  if (given.value("SECURITY_LOCKDOWN_LSM") == "y" && fragments.value("MODULE_SIG_ALL") != "y" &&
      given.value("MODULE_SIG_KEY") != "\"\"" && fragments.value("MODULE_SIG_KEY") == "n") {
    options.set("MODULE_SIG_KEY", "\"\"");
  }
  const bool has_everything =
      build.base_config == "allmodconfig" || build.base_config == "allyesconfig";
  const auto only_base_has = [&](const char* name) {
    return (has_everything || given.value(name) != "n") && fragments.value(name) == "n";
  };
  // Each clean build would draw a new layout for the kernel's structures.
  for (const char* name : {"RANDSTRUCT_FULL", "RANDSTRUCT_PERFORMANCE", "GCC_PLUGIN_RANDSTRUCT"}) {
    if (only_base_has(name) && fragments.text().find("RANDSTRUCT") == std::string::npos) {
      options.set(name, "n");
      options.set("RANDSTRUCT_NONE", "y");
    }
  }
  // Only Fedora's source package has that file.
  if (only_base_has("EFI_SBAT_FILE") && given.value("EFI_SBAT_FILE") != "\"\"") {
    options.set("EFI_SBAT_FILE", "\"\"");
  }
  const bool is_bare = build.base_config == "tinyconfig" || build.base_config == "allnoconfig";
  if (!machine.is_qemu_guest() || !(is_bare || has_config_file(build))) {
    return options;
  }
  // Kconfig would replace a single CPU by 64 or, in later kernels, by 2. A file that names no
  // number but has SMP gets the default.
  const bool counts_cpus = is_bare || given.value("NR_CPUS") != "n" || given.value("SMP") != "y";
  if (machine.cpus > 1 && counts_cpus &&
      std::strtoul(given.value("NR_CPUS").c_str(), nullptr, 10) < machine.cpus) {
    options.set("NR_CPUS", std::to_string(machine.cpus));
  }
  std::istringstream names(std::string(machine.image ? image_options : "") +
                           (machine.root.exists() ? root_options : ""));
  for (std::string name; names >> name;) {
    if (given.value(name) == "n") {
      options.set(name, "y");
    }
  }
  return options;
}

std::vector<std::string> dropped_options(const Kconfig& fragments, const Kconfig& guest,
                                         const Kconfig& result, const std::string& definitions) {
  std::vector<std::string> warnings;
  for (const std::string& name : fragments.names()) {
    if (fragments.value(name) != result.value(name)) {
      warnings.push_back(fmt::format(
          "a fragment asks for CONFIG_{}={}, but the kernel has {}: {}", name,
          fragments.value(name), result.value(name),
          guest.value(name) == "y" ? "the guest needs it"
                                   : "this commit lacks the option, or other options decide it"));
    }
  }
  for (const std::string& name : guest.names()) {
    if (guest.value(name) == "y" && result.value(name) != "y" &&
        RE2::PartialMatch(definitions,
                          RE2(R"(\n\s*(?:menu)?config\s+)" + name + R"(\s)", RE2::Latin1))) {
      warnings.push_back(fmt::format(
          "the guest needs CONFIG_{}=y, but it depends on an option that is off; turn that on in a "
          "fragment",
          name));
    }
  }
  return warnings;
}

}  // namespace culprit::build

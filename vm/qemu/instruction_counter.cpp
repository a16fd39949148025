#include "vm/qemu/instruction_counter.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cstring>
#include <system_error>
#include <thread>

#include "vm/host/files.h"
#include "vm/image/disk_image.h"
#include "vm/plugin/counts_file.h"
#include "vm/qemu/trials.h"

namespace culprit::vm {
namespace {

/// Where Linux and the BSDs have their kernels.
std::uint64_t usual_kernel_start(const MachineSpec& machine) {
  const bool has_32_bits = machine.arch == "i386" || machine.arch == "arm";
  return has_32_bits ? 0xc0000000 : std::uint64_t{1} << 63U;
}

}  // namespace

InstructionCounter::InstructionCounter(const MachineSpec& machine, const Session& session)
    : folder_(session.folders.scratch / "counter"),
      kernel_start_(std::min(session.kernel_start, usual_kernel_start(machine))),
      with_calls_(session.purpose == Purpose::Count),
      counts_boot_(session.profiles_boot) {
  const auto plugin = write_plugin(machine, folder_);
  if (!plugin) {
    throw SetupError(qemu_program(machine) +
                     " does not load culprit's plugin; name another in machine.qemu");
  }
  plugin_ = *plugin;
}

std::string InstructionCounter::plugin_option() const {
  return fmt::format("file={},folder={},kernel={:#x},calls={},boot={}", option_value(plugin_),
                     option_value(folder_), kernel_start_, with_calls_ ? "on" : "off",
                     counts_boot_ ? "on" : "off");
}

void InstructionCounter::mark(Stage stage) const {
  if (stage >= Stage::Command) {
    Descriptor::open(markers(), O_WRONLY | O_APPEND | O_CREAT)
        .write(stage == Stage::Command ? ":command:0@" : ":finish:0@");
  }
}

BlockCounts InstructionCounter::counts() const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!std::filesystem::exists(folder_ / "counts") &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  auto counts = parse_counts(read_file(folder_ / "counts"));
  if (!counts) {
    throw std::system_error(EIO, std::generic_category(), "cannot read the instruction counts");
  }
  return std::move(*counts);
}

std::optional<BlockCounts> parse_counts(std::string_view bytes) {
  using Row = std::array<std::uint64_t, 3>;
  const std::size_t rows = bytes.size() / sizeof(Row);
  std::size_t next = 0;
  const auto read_row = [&] {
    Row row{};
    std::memcpy(row.data(), &bytes[next++ * sizeof row], sizeof row);
    return row;
  };
  const auto [sites, stacks, counts] = rows == 0 ? Row() : read_row();
  if (std::max({sites, stacks, counts}) > rows || 1 + sites + stacks + counts != rows) {
    return std::nullopt;
  }
  BlockCounts read;
  while (read.sites.size() < sites) {
    const Row row = read_row();
    read.sites.push_back({row[0], row[1]});
  }
  while (read.stacks.size() < stacks) {
    const auto [caller, site, root] = read_row();
    if (root >= Roots ||
        (read.stacks.size() >= Roots && (caller >= read.stacks.size() || site >= sites))) {
      return std::nullopt;
    }
    read.stacks.push_back({caller, site, static_cast<BlockCounts::Root>(root)});
  }
  while (read.counts.size() < counts) {
    const auto [stack, site, instructions] = read_row();
    if (stack >= stacks || site >= sites) {
      return std::nullopt;
    }
    read.counts.push_back({stack, site, instructions});
  }
  return read;
}

}  // namespace culprit::vm

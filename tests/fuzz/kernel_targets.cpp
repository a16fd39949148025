// What comes with a kernel, and what profilers say of it. Each target gives its input to several
// small parsers.

#include <array>

#include "build/linux/records.h"
#include "machine/perf.h"
#include "machine/qemu/symbols.h"
#include "targets.h"
#include "vm/host/files.h"

namespace culprit::fuzz {

void profiles(std::string_view input) {
  const std::string listing(input);
  vm::CpuSamples samples;
  vm::add_register_dump(listing, samples);
  std::size_t taken = samples.halted;
  for (const auto& [address, count] : samples.running) {
    taken += count;
  }
  machine::Profile profile;
  machine::Symbols(listing, listing).resolve(samples, profile);
  require(profile.samples() == taken, "every sample is counted once");
  machine::add_perf_report(listing, profile);
}

void kernel_files(std::string_view input) {
  static const vm::TemporaryFolder tree;
  vm::write_file(tree.path() / ".slab.o.cmd", input);
  const std::array<history::TrackedFile, 1> files{{{"mm/slab.c", ""}}};
  require(build::files_read(tree.path(), files).size() <= 1, "only tracked files were read");
}

}  // namespace culprit::fuzz

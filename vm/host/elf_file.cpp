#include "vm/host/elf_file.h"

#include <fcntl.h>

namespace culprit::vm {

ElfFile::ElfFile(const std::filesystem::path& file)
    : descriptor_(Descriptor::open(file, O_RDONLY)), elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(descriptor_.number(), ELF_C_READ_MMAP, nullptr));
}

}  // namespace culprit::vm

#pragma once

#include <gelf.h>

#include <filesystem>
#include <memory>

#include "vm/host/files.h"

namespace culprit::vm {

/// A file that is open for libelf. One of another kind has no sections and no segments.
class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& file);

  Elf* get() const { return elf_.get(); }

 private:
  Descriptor descriptor_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_;
};

}  // namespace culprit::vm

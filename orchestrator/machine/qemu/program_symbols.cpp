#include "machine/qemu/program_symbols.h"

#include <boost/core/demangle.hpp>

#include "vm/host/elf_file.h"
#include "vm/plugin/counts_file.h"

namespace culprit::machine {
namespace {

/// Calls `visit` with the address and the hash of each page of code.
template <typename Visit>
void visit_code_pages(Elf* elf, Visit visit) {
  std::size_t size = 0;
  const char* start = elf_rawfile(elf, &size);
  const std::string_view bytes(start, size);
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) {
      continue;
    }
    const std::uint64_t end = std::min<std::uint64_t>(segment.p_offset + segment.p_filesz, size);
    for (std::uint64_t at = segment.p_offset / PageBytes * PageBytes; at < end; at += PageBytes) {
      std::string page(bytes.substr(at, PageBytes));
      page.resize(PageBytes);
      visit(segment.p_vaddr - segment.p_offset + at, hash_of_page(page.data()));
    }
  }
}

template <typename Visit>
void visit_functions(Elf* elf, Visit visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      continue;
    }
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0 && name != nullptr) {
        visit(symbol, name);
      }
    }
  }
}

}  // namespace

void ProgramSymbols::add(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.is_regular_file() && !entry.is_symlink()) {
        add_file(entry.path());
      }
    }
  } else if (std::filesystem::is_regular_file(path)) {
    add_file(path);
  }
}

void ProgramSymbols::add_file(const std::filesystem::path& file) {
  const vm::ElfFile elf(file);
  if (elf_kind(elf.get()) != ELF_K_ELF) {
    return;
  }
  Program& program = programs_.emplace_back(Program{file.filename()});
  visit_functions(elf.get(), [&](const GElf_Sym& symbol, const std::string& name) {
    // Of several names, the shortest is usually the one that programs call.
    Symbol& known = program.symbols[symbol.st_value];
    if (known.name.empty() || name.size() < known.name.size()) {
      known = {symbol.st_size, name};
    }
  });
  visit_code_pages(elf.get(), [&](std::uint64_t address, std::uint64_t hash) {
    // A copy with symbols wins over a stripped one.
    Page& page = pages_.try_emplace(hash, Page{programs_.size() - 1, address}).first->second;
    if (programs_[page.program].symbols.size() < program.symbols.size()) {
      page = {programs_.size() - 1, address};
    }
  });
}

std::optional<Function> ProgramSymbols::function_at(std::uint64_t page_hash,
                                                    std::uint64_t offset) const {
  const auto page = pages_.find(page_hash);
  if (page == pages_.end()) {
    return std::nullopt;
  }
  const Program& program = programs_[page->second.program];
  const std::uint64_t address = page->second.address + offset;
  const auto next = program.symbols.upper_bound(address);
  const auto symbol = next == program.symbols.begin() ? program.symbols.end() : std::prev(next);
  if (symbol == program.symbols.end() || address - symbol->first >= symbol->second.size) {
    return Function{"[" + program.name + "]", program.name};
  }
  const std::string name = without_clone_suffix(symbol->second.name);
  return Function{name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name,
                  program.name};
}

}  // namespace culprit::machine

#include "build/linux/old_trees.h"

#include <fmt/format.h>

#include <array>
#include <sstream>

#include "build/recipe.h"

namespace culprit::build {
namespace {

struct CompilerDefault {
  const char* unless_makefile_has;
  const char* options;
};

constexpr auto changed_compiler_defaults = std::to_array<CompilerDefault>({
    {"-fno-PIE", "-fno-pie -no-pie"},
    // Such trees also leave the decompressor free to use SSE, and have -Werror in places.
    {"-std=gnu", "-std=gnu89 -fcommon -mno-sse -mno-mmx -w -Wa,--size-check=warning"},
});

}  // namespace

std::vector<history::Amendment> edits_for_old_kernels() {
  std::vector<history::Amendment> edits{
      // make no longer takes a name and a pattern in one rule.
      edit("Makefile", R"((?m)^(?:config (%config:)|/ (%/:)))", R"(\1\2)"),
      edit("kernel/timeconst.pl", R"(defined\((@\w+)\))", R"(\1)"),
      // There is no header for each later version of GCC.
      edit("include/linux/compiler-gcc.h", R"(#include gcc_header\(__GNUC__\))",
           "#if __GNUC__ > 5\n#include <linux/compiler-gcc4.h>\n#else\n\\0\n#endif"),
      // Only assembler code calls these, so GCC would drop them.
      edit(
          "kernel/mutex.c",
          R"((?m)^static ((?:void|fastcall|noinline|__sched|\s)+__mutex_\w*lock_slowpath\(atomic_t))",
          R"(static __attribute__((used)) \1)"),
      // The time of the build would get into the kernel.
      edit("usr/gen_init_cpio.c", R"(time_t mtime = time\(NULL\))", "time_t mtime = 0"),
      edit("scripts/Makefile.lib", "gzip -f -9 <", "gzip -n -f -9 <")};
  // GCC no longer hands the linker's options on to it.
  for (const char* file : {"arch/x86/vdso/Makefile", "arch/x86_64/vdso/Makefile",
                           "arch/x86/kernel/Makefile_32", "arch/i386/kernel/Makefile"}) {
    edits.push_back(edit(file, R"((\$\(CC\)|\.lds =) -m elf_x86_64)", R"(\1 -m64)"));
    edits.push_back(edit(file, R"((\$\(CC\)|\.lds =) -m elf_i386)", R"(\1 -m32)"));
    edits.push_back(edit(file, "(?m)= -r -d$", "= -r -Wl,-d"));
  }
  return edits;
}

std::vector<history::Amendment> edits_for_host_programs() {
  std::vector<history::Amendment> edits{
      // AT_RANDOM, in the place of an entry that nothing reads. Any bytes on the stack will do.
      edit("fs/binfmt_elf.c", R"(NEW_AUX_ENT\(AT_FLAGS, 0\))", "NEW_AUX_ENT(25, (bprm->p - 16))",
           "AT_RANDOM"),
      // fstat() is newfstatat() with AT_EMPTY_PATH.
      edit("fs/stat.c", R"(newfstatat[(,][^{;]*\{[^}]*?int error[^;]*;)",
           R"(\0 if (flag & 0x1000) return vfs_fstat(dfd, &stat) ?: cp_new_stat(&stat, statbuf);)",
           "AT_EMPTY_PATH"),
      edit("fs/fcntl.c", "case F_DUPFD:", R"(case 1030: \0)", "F_DUPFD_CLOEXEC")};
  // pipe() is pipe2() without flags.
  for (const char* file : {"include/asm-x86_64/unistd.h", "include/asm-x86/unistd_64.h"}) {
    edits.push_back(edit(file, R"(__SYSCALL\(__NR_pipe, sys_pipe\))",
                         "\\0\n__SYSCALL(293, sys_pipe)", "pipe2"));
  }
  return edits;
}

std::vector<std::string> options_for_old_kernel(const Workspace& workspace) {
  std::vector<std::string> options;
  for (const CompilerDefault& each : changed_compiler_defaults) {
    std::istringstream words(
        workspace.mentions("Makefile", each.unless_makefile_has) ? "" : each.options);
    for (std::string word; words >> word;) {
      options.push_back(word);
    }
  }
  return options;
}

std::string rules_for_old_kernels() {
  std::string text;
  for (const CompilerDefault& each : changed_compiler_defaults) {
    text += fmt::format("{} {}\n", each.unless_makefile_has, each.options);
  }
  return text;
}

}  // namespace culprit::build

#include "build/cures.h"

#include <re2/re2.h>

#include <array>

namespace culprit::build {
namespace {

struct UsualFailure {
  const char* sign;  ///< A regular expression. The first row that matches any line counts.
  const char* cure;  ///< May quote its groups.
};

constexpr auto usual_failures = std::to_array<UsualFailure>({
    {R"(\b(?:gelf|libelf)\.h: No such file|'(?:gelf|libelf)\.h' file not found)",
     "libelf's headers are missing; on Debian: sudo apt-get install libelf-dev"},
    {R"(\bopenssl/\w+\.h(?:: No such file|' file not found))",
     "OpenSSL's headers are missing; if it is the host's compiler that wants them, on Debian: sudo "
     "apt-get install libssl-dev"},
    {R"(\bzlib\.h(?:: No such file|' file not found))",
     "zlib's headers are missing; on Debian: sudo apt-get install zlib1g-dev"},
    {R"(\b(?:archive|bzlib)\.h(?:: No such file|' file not found))",
     "headers are missing; on Debian: sudo apt-get install libarchive-dev libbz2-dev"},
    {R"(pahole \(pahole\) is not available|Failed to generate BTF)",
     "BTF needs a pahole that suits this kernel; install dwarves, or put CONFIG_DEBUG_INFO_BTF=n "
     "in "
     "a fragment"},
    {R"(objtool: missing symbol table)",
     R"(this objtool is older than the host's binutils; add cherry_pick = ["1d489151e9f9"], or set )"
     "build.root to a distribution of the commit's time"},
    {R"(Unsupported relocation type: R_X86_64_PLT32)",
     R"(this kernel is older than the host's binutils; add cherry_pick = ["b21ebf2fb4cd"], or set )"
     "build.root to a distribution of the commit's time"},
    {R"(Can't find default configuration|No rule to make target '\w*config'|No configuration exists)",
     "this commit has no such config; change build.base_config, for old commits in a "
     "[[build.range]]"},
    {R"((?:extra|missing) files in DESTDIR)",
     R"(the set lists do not fit these options; add SLOPPY_FLIST = "yes" to build.make_variables)"},
    {R"(([\w.+-]+): (?:command )?not found$)",
     R"(the program \1 is missing; install it (in build.root, if there is one))"},
    {R"(Cannot find host tool '([\w.+-]+)')",
     R"(the program \1 is missing; install it (in build.root, if there is one))"},
    {R"(error: .*\[-Werror[=,\]])",
     "a warning counts as an error. If the compiler is newer than the commit, turn -Werror off, or "
     "set build.compiler or build.root, for old commits in a [[build.range]]"},
    {R"((?:^|[^:] |\): )multiple definition of)",
     "if the commit is from before GCC 10, it may need -fcommon; add that to its flags, or set "
     "build.compiler or build.root, for old commits in a [[build.range]]"},
    {R"(unrecognized command.line option|unknown argument: |[Cc]ompiler is too old|ISO C\+\+17 does not allow|)"
     R"(forbidden in C\+\+17|compiler-gcc\d+\.h: No such|does not support PIC mode|bool\S+ cannot be defined)",
     "the compiler and the commit are of different times; set build.compiler, or build.root to a "
     "distribution of the commit's time, for some commits in a [[build.range]]"},
});

}  // namespace

std::string cure_for(std::span<const std::string> lines) {
  for (const UsualFailure& failure : usual_failures) {
    const RE2 sign(failure.sign, RE2::Latin1);
    for (const std::string& line : lines) {
      if (std::string cure; RE2::Extract(line, sign, failure.cure, &cure)) {
        return cure;
      }
    }
  }
  return {};
}

}  // namespace culprit::build

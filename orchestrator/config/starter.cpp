#include "config/starter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <string_view>

namespace culprit::config {
namespace {

constexpr std::string_view linux_sections = R"([build]
system = "linux"
base_config = "defconfig"   # a make target or your own .config; "tinyconfig" builds fastest
# fragments = ["my.config"] # options to lay over it

[machine]
cpus = 1
memory = "1G"
# clock = "instructions"    # repeatable figures where there is no KVM
)";

constexpr std::string_view bsd_sections = R"([build]
system = "{}"
scope = "release"           # the whole system; "kernel" is faster, and needs machine.image
base_config = "GENERIC"

[machine]
cpus = 2
memory = "2G"
# image = "base.img"        # an installed system, for scope = "kernel"
)";

constexpr std::string_view guest_workload = R"(
[workload]
preset = "compile"          # or "syscalls", "iperf3", "download", "release-build"
# command = "./bench.sh"    # in place of a preset; bring it along with files = ["bench.sh"]

# [[metric]]                # without any: the preset's, or sys
# name = "score"
# regex = 'score: (\S+)'
# better = "higher"
)";

constexpr std::string_view project_sections = R"([build]
# Runs in a clean checkout, and leaves what the workload needs in $CULPRIT_OUT.
command = '{}'

[machine]
kind = "host"               # no guest

[workload]
command = '"$CULPRIT_OUT"/your-benchmark' # change this

[[metric]]
name = "real"               # or "user", "sys"; or any name, with:
# regex = 'score: (\S+)'
# better = "higher"
)";

/// CMake's own switch, and those that the project has made for itself.
std::string options_against_tests(const std::string& cmake_lists) {
  static const RE2 option(R"((?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w*TEST(?:S|ING)?)\s)",
                          RE2::Latin1);
  static const RE2 other_sense("(?i)(?:^|_)(?:NO|DISABLE|SKIP|WITHOUT)_|LATEST|FASTEST");
  std::set<std::string> options{"-DBUILD_TESTING=OFF"};
  re2::StringPiece rest(cmake_lists);
  for (std::string name; RE2::FindAndConsume(&rest, option, &name);) {
    if (!RE2::PartialMatch(name, other_sense)) {
      options.insert(fmt::format("-D{}=OFF", name));
    }
  }
  return fmt::to_string(fmt::join(options, " "));
}

/// The artifact gets the programs, and none of the logs and caches that differ from build to build.
std::string likely_build_command(const std::set<std::string>& files,
                                 const std::string& cmake_lists) {
  const auto deliver = [](std::string_view folder, std::string_view leaving_out) {
    return fmt::format(R"(tar -cf - -C {} {} . | tar -xf - -C "$CULPRIT_OUT")", folder,
                       leaving_out);
  };
  if (files.contains("CMakeLists.txt")) {
    return R"(cmake -B culprit-build -DCMAKE_BUILD_TYPE=Release )" +
           options_against_tests(cmake_lists) +
           R"( -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON && cmake --build culprit-build -j "$CULPRIT_JOBS" && )" +
           deliver(
               "culprit-build",
               R"(--exclude="*CMake*" --exclude="*.cmake" --exclude=".ninja*" --exclude=Makefile)");
  }
  if (files.contains("meson.build")) {
    return R"(meson setup --buildtype=release culprit-build && meson compile -C culprit-build -j "$CULPRIT_JOBS" && )" +
           deliver(
               "culprit-build",
               R"(--exclude="meson-*" --exclude="*ninja*" --exclude="*.p" --exclude=compile_commands.json)");
  }
  if (files.contains("Cargo.toml")) {
    return R"(cargo build --release --target-dir culprit-build -j "$CULPRIT_JOBS" && )" +
           deliver(
               "culprit-build",
               R"(--exclude=".?*" --exclude="*.d" --exclude=build --exclude=deps --exclude=incremental)");
  }
  std::string steps;
  // With shared libraries, libtool's programs are scripts that name the checkout.
  if (files.contains("configure.ac") || files.contains("ltmain.sh")) {
    steps = files.contains("configure") ? "" : "autoreconf -i && ";
    steps += "./configure --disable-shared && ";
  } else if (files.contains("configure")) {
    steps = "./configure && ";
  }
  if (!steps.empty() || files.contains("Makefile") || files.contains("GNUmakefile") ||
      files.contains("makefile")) {
    steps += R"(make -j "$CULPRIT_JOBS" && )";
  }
  return steps + deliver(".", "--exclude=.git --exclude=config.log --exclude=autom4te.cache");
}

Starter sections_for(const std::set<std::string>& files, const std::string& cmake_lists) {
  const auto system = [](std::string kind, std::string sections) {
    return Starter{std::move(kind), std::move(sections.append(guest_workload))};
  };
  if (files.contains("Kbuild") && files.contains("init/main.c")) {
    return system("a Linux kernel", std::string(linux_sections));
  }
  if (files.contains("build.sh") && files.contains("sys/arch")) {
    return system("NetBSD", fmt::format(bsd_sections, "netbsd"));
  }
  if (files.contains("Makefile.inc1") && files.contains("sys/kern")) {
    return system("FreeBSD", fmt::format(bsd_sections, "freebsd"));
  }
  return {"a program that runs on the host",
          fmt::format(project_sections, likely_build_command(files, cmake_lists))};
}

/// Commented out, with `example`, if there is no value.
std::string commented_setting(std::string_view key, const std::string& value,
                              const std::string& example, std::string_view comment) {
  const std::string setting = fmt::format("{}{} = {}", value.empty() ? "# " : "", key,
                                          toml_string(value.empty() ? example : value));
  return fmt::format("{:<27} # {}\n", setting, comment);
}

}  // namespace

std::string toml_string(std::string_view text) {
  if (std::ranges::none_of(text,
                           [](unsigned char letter) { return letter < ' ' && letter != '\n'; }) &&
      text.ends_with('\n') && text.find("'''") == std::string::npos &&
      text.find('\x7f') == std::string::npos) {
    return fmt::format("'''\n{}'''", text);
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool special = letter == '"' || letter == '\\' || code < ' ' || code == 0x7f;
    quoted += special ? fmt::format("\\u{:04X}", code) : std::string(1, letter);
  }
  return quoted + '"';
}

Starter starter_for(const std::string& repo, const std::set<std::string>& files,
                    const std::string& range, const std::string& branch,
                    const std::string& cmake_lists) {
  Starter starter = sections_for(files, cmake_lists);
  starter.text = fmt::format(
      "# `culprit doctor` tries this config on one commit, and `culprit run` searches the "
      "range.\n\n"
      "[source]\n{}{}{}\n{}\n[search]\n{}",
      commented_setting("repo", repo, ".", "paths are relative to this file"),
      commented_setting("range", range, "OLD..NEW",
                        "tags, hashes or dates; both ends are measured"),
      commented_setting("branch", branch, "main", "what `culprit nightly` follows"), starter.text,
      commented_setting("threshold", "5%", "", "the smallest step to look for, up or down"));
  return starter;
}

}  // namespace culprit::config

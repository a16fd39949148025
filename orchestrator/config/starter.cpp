#include "config/starter.h"

#include <fmt/format.h>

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

std::string_view likely_build_command(const std::set<std::string>& files) {
  if (files.contains("CMakeLists.txt")) {
    return R"(cmake -B "$CULPRIT_OUT" -DCMAKE_BUILD_TYPE=Release )"
           R"(-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON && cmake --build "$CULPRIT_OUT")";
  }
  if (files.contains("meson.build")) {
    return R"(meson setup --buildtype=release "$CULPRIT_OUT" && meson compile -C "$CULPRIT_OUT")";
  }
  if (files.contains("Cargo.toml")) {
    return R"(cargo build --release --target-dir "$CULPRIT_OUT")";
  }
  // With shared libraries, libtool's programs are scripts that name the checkout.
  if (files.contains("configure.ac") || files.contains("ltmain.sh")) {
    return files.contains("configure")
               ? R"(./configure --disable-shared && make && cp -R ./* "$CULPRIT_OUT")"
               : R"(autoreconf -i && ./configure --disable-shared && make && cp -R ./* "$CULPRIT_OUT")";
  }
  if (files.contains("configure")) {
    return R"(./configure && make && cp -R ./* "$CULPRIT_OUT")";
  }
  return files.contains("Makefile") || files.contains("GNUmakefile") || files.contains("makefile")
             ? R"(make && cp -R ./* "$CULPRIT_OUT")"
             : R"(cp -R ./* "$CULPRIT_OUT")";
}

Starter sections_for(const std::set<std::string>& files) {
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
          fmt::format(project_sections, likely_build_command(files))};
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool special = letter == '"' || letter == '\\' || code < ' ' || code == 0x7f;
    quoted += special ? fmt::format("\\u{:04X}", code) : std::string(1, letter);
  }
  return quoted + '"';
}

/// Commented out, with `example`, if there is no value.
std::string commented_setting(std::string_view key, const std::string& value,
                              const std::string& example, std::string_view comment) {
  const std::string setting = fmt::format("{}{} = {}", value.empty() ? "# " : "", key,
                                          toml_string(value.empty() ? example : value));
  return fmt::format("{:<27} # {}\n", setting, comment);
}

}  // namespace

Starter starter_for(const std::string& repo, const std::set<std::string>& files,
                    const std::string& range, const std::string& branch) {
  Starter starter = sections_for(files);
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

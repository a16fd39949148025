#include "vm/image/userland.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/spec/machine_spec.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

/// The file at its real path, and a link from the path by which it is asked for. The host's links
/// between folders, such as /lib to /usr/lib, are not copied, so no two entries can clash.
void borrow(FileTree& tree, const fs::path& asked) {
  const fs::path real = fs::canonical(asked);
  tree.add_link(asked, real);
  tree.add_from_host(real, real);
}

fs::path locate_program(const std::string& name) {
  const auto found = find_program(name);
  if (!found) {
    throw SetupError(fmt::format(
        "the workload needs the program '{}', which is not on this host's PATH; install it", name));
  }
  return *found;
}

/// The program that a script's first line names, or "" if it is no script or the guest has it.
std::string interpreter_of(const fs::path& program) {
  const std::string start = read_file(program, 256);
  if (!start.starts_with("#!")) {
    return {};
  }
  std::istringstream words(start.substr(2, start.find('\n') - 2));
  std::string name;
  words >> name;
  if (name == "/usr/bin/env") {
    while (words >> name && name.starts_with('-')) {
    }
  }
  return fs::path(name).filename() == "sh" ? std::string() : name;
}

}  // namespace

std::set<fs::path> libraries_listed_in(const std::string& ldd_output) {
  // Where ldd calls the loader by another path than programs do, its line has both.
  static const RE2 line(R"((?m)^\t(?:(/.*?) => |[^/\n]* => )?(/.*) \(0x)", RE2::Latin1);
  std::set<fs::path> libraries;
  re2::StringPiece rest(ldd_output);
  for (std::string asked, found; RE2::FindAndConsume(&rest, line, &asked, &found);) {
    libraries.insert({asked, found});
  }
  libraries.erase("");
  return libraries;
}

void add_programs(FileTree& tree, const std::vector<std::string>& programs) {
  for (const std::string& name : programs) {
    const fs::path program = locate_program(name);
    tree.add_link("/usr/local/bin" / program.filename(), fs::canonical(program));
    borrow(tree, program);
    if (const std::string interpreter = interpreter_of(program); !interpreter.empty()) {
      borrow(tree, locate_program(interpreter));
    }
  }
}

void add_userland(FileTree& tree, const std::vector<std::string>& programs) {
  const auto busybox = find_program("busybox");
  if (!busybox) {
    throw SetupError("a guest without a disk image needs busybox; install busybox-static");
  }
  std::istringstream applets(run({.arguments = {*busybox, "--list"}}).out);
  bool hides_a_program = false;
  for (std::string applet; applets >> applet;) {
    tree.add_link("/bin/" + applet, "busybox");
    hides_a_program |= std::ranges::any_of(
        programs, [&](const fs::path& program) { return program.filename() == applet; });
  }
  tree.add_from_host("/bin/busybox", *busybox);
  tree.add_link("/usr/bin/env", "/bin/busybox");
  tree.add_link("/usr/bin/time", "/bin/busybox");
  tree.add_text("/etc/passwd", "root:x:0:0:root:/root:/bin/sh\n");
  tree.add_text("/etc/group", "root:x:0:\n");
  tree.add_text("/etc/hosts", "127.0.0.1 localhost\n");
  if (hides_a_program) {
    // Busybox's shell would run its own applet of that name, whatever PATH says.
    borrow(tree, "/bin/sh");
  }
  add_programs(tree, programs);
}

void add_libraries(FileTree& tree, const FileTree& users) {
  std::vector<std::string> programs;
  for (const auto& [name, entry] : users.entries()) {
    if (entry.executable && !entry.source.empty() && read_file(entry.source, 4) == "\177ELF") {
      programs.push_back(fs::absolute(entry.source));
    }
  }
  constexpr std::size_t batch = 200;
  std::set<fs::path> libraries;
  while (!programs.empty()) {
    // A preloaded library is the host's business, and would not be preloaded in the guest.
    Command ldd{.arguments = {"ldd"}, .unset_env = {"LD_PRELOAD"}};
    for (; !programs.empty() && ldd.arguments.size() < batch; programs.pop_back()) {
      ldd.arguments.push_back(programs.back());
    }
    libraries.merge(libraries_listed_in(run(ldd).out));
  }
  // glibc opens this one by itself, to cancel or end a thread.
  for (const fs::path& library : std::set(libraries)) {
    if (const auto unwinder = library.parent_path() / "libgcc_s.so.1";
        library.filename() == "libc.so.6" && fs::exists(unwinder)) {
      libraries.insert(unwinder);
    }
  }
  for (const fs::path& library : libraries) {
    // The loader looks in /usr/lib even without the host's cache and LD_LIBRARY_PATH.
    tree.add_link("/usr/lib" / library.filename(), fs::canonical(library));
    borrow(tree, library);
  }
}

}  // namespace culprit::vm

#include "cli/demo/commit_writer.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>
#include <utility>

#include "model/errors.h"

namespace culprit::cli::demo {
namespace {

constexpr auto breakable_file = "kernel/range.c";

[[noreturn]] void refuse_kernel(const std::string& lack) {
  throw model::InputError(fmt::format(
      "the demo cannot edit this kernel, which has no {}; give a tar archive of Linux 6.1 to "
      "--source",
      lack));
}

/// Such as "ext4" or "lib/sort", as Linux starts a subject.
std::string area_of(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.parent_path();
  return folder.has_parent_path() ? folder.filename() : folder / file.stem();
}

}  // namespace

CommitWriter::CommitWriter(HistorySpec spec) : spec_(std::move(spec)) {}

void CommitWriter::study(SourceFile file) {
  // Short files, so that the commits which touch them are quick to build.
  static const RE2 compiled(
      R"(lib/(?:argv_split|bcd|bsearch|cmdline|ctype|hexdump|kasprintf|list_sort|llist|sort)\.c|)"
      R"(kernel/(?:async|exec_domain|notifier|regset)\.c|fs/(?:bad_inode|stack|fs_types)\.c)");
  static const RE2 unread(
      R"((?:fs/(?:ext4|xfs)|net/(?:ipv4|sched)|drivers/(?:block|nvme/host|virtio))/\w+\.c)");
  constexpr std::size_t largest_edited = 30'000;
  const bool in_plot = std::ranges::any_of(spec_.planted, [&](const Planted& planted) {
    return std::ranges::count(planted.slowdown.sites, file.path, &Site::file) > 0;
  });
  if (in_plot || file.path == breakable_file) {
    originals_[file.path] = std::move(file.bytes);
  } else if (RE2::FullMatch(file.path, compiled)) {
    compiled_.push_back(std::move(file));
  } else if (file.bytes.size() < largest_edited && RE2::FullMatch(file.path, unread)) {
    unread_.push_back(std::move(file));
  }
}

const std::string& CommitWriter::original(const std::string& path) const {
  if (!originals_.contains(path)) {
    refuse_kernel(path);
  }
  return originals_.at(path);
}

const Site& CommitWriter::site_of(const Slowdown& slowdown) const {
  const auto* const found = std::ranges::find_if(slowdown.sites, [this](const Site& site) {
    const auto text = originals_.find(std::string(site.file));
    return text != originals_.end() && text->second.find(site.caller) != std::string::npos;
  });
  return found != slowdown.sites.end() ? *found : slowdown.sites.front();
}

Edit CommitWriter::write(std::size_t position) {
  for (const Planted& planted : spec_.planted) {
    const std::string path(site_of(planted.slowdown).file);
    if (position == planted.position) {
      return slow_down(planted);
    }
    if (position == planted.undone_at) {
      return {.message = fmt::format("Revert \"{}\"\n\nIt has served its purpose.\n",
                                     planted.slowdown.subject),
              .path = path,
              .bytes = original(path)};
    }
  }
  for (const Breakage& breakage : spec_.breakages) {
    if (position == breakage.first) {
      return {.message = "kernel/range: add a limit on the number of ranges\n",
              .path = breakable_file,
              .bytes = original(breakable_file) + "\nconst int range_limit = RANGE_MAX_COUNT;\n"};
    }
    if (position == breakage.last + 1) {
      return {.message = "kernel/range: fix the build\n\nRANGE_MAX_COUNT was never defined.\n",
              .path = breakable_file,
              .bytes = original(breakable_file)};
    }
  }
  return harmless(position);
}

Edit CommitWriter::slow_down(const Planted& planted) {
  const Slowdown& slowdown = planted.slowdown;
  const Site& site = site_of(slowdown);
  const std::string path(site.file);
  std::string text = original(path);
  const std::size_t caller = text.find(fmt::format("\n{}", site.caller));
  const std::size_t body = text.find("\n{\n", caller);
  if (body == std::string::npos) {
    refuse_kernel(fmt::format("\"{}\" in {}", site.caller, path));
  }
  // By the kernel's style, a function's first blank line follows its declarations.
  const std::size_t blank = text.find("\n\n", body);
  text.insert(blank < text.find("\n}\n", body) ? blank + 2 : body + 3,
              fmt::format("\t{}({});\n\n", slowdown.function, slowdown.arguments));
  text.insert(text.rfind("\n\n", caller) + 2,
              fmt::format("#define {}_STEPS {}\n\n{}\n",
                          boost::to_upper_copy(std::string(slowdown.function)), planted.steps,
                          embedded_files().at(fmt::format("slowdowns/{}.c", slowdown.function))));
  return {.message = fmt::format("{}\n\n{}\n", slowdown.subject, slowdown.body),
          .path = path,
          .bytes = std::move(text)};
}

Edit CommitWriter::harmless(std::size_t position) {
  constexpr std::array topics{"locking", "error handling",    "calling context", "initial state",
                              "limits",  "order of teardown", "return values"};
  if (compiled_.empty() || unread_.empty()) {
    refuse_kernel("lib/sort.c or fs/ext4");
  }
  // Plain remainders, because the standard's distributions differ between libraries.
  std::vector<SourceFile>& pool = random_() % 100 < spec_.compiled_percent ? compiled_ : unread_;
  SourceFile& file = pool[random_() % pool.size()];
  const std::string name = std::filesystem::path(file.path).stem();
  std::string subject;
  if (random_() % 2 == 0) {
    const char* topic = topics.at(random_() % topics.size());
    subject = fmt::format("add a note on the {} of {}", topic, name);
    file.bytes +=
        fmt::format("\n/* Note {}: the {} here should be written down. */\n", position, topic);
  } else {
    subject = fmt::format("add a revision number to {}", name);
    file.bytes += fmt::format(
        "\nint {0}_revision_{1}(void);\nint {0}_revision_{1}(void)\n"
        "{{\n\treturn {1};\n}}\n",
        name, position);
  }
  return {.message = fmt::format("{}: {}\n", area_of(file.path), subject),
          .path = file.path,
          .bytes = file.bytes};
}

}  // namespace culprit::cli::demo

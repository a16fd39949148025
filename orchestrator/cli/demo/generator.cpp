#include "cli/demo/generator.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "cli/demo/commit_writer.h"
#include "cli/demo/kernel_source.h"
#include "history/git_program.h"
#include "model/errors.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::cli::demo {
namespace {

/// Writes the input of `git fast-import`.
class ImportStream {
 public:
  explicit ImportStream(vm::Descriptor to) : to_(std::move(to)) {}

  void commit(std::size_t position, std::string_view message) const {
    constexpr std::int64_t start_of_2023 = 1'672'531'200;
    constexpr std::int64_t between_commits = 11 * 3600 + 17 * 60;
    to_.write(fmt::format(
        "commit refs/heads/main\ncommitter Demo history <demo@example.org> {} +0000\ndata {}\n{}\n",
        start_of_2023 + between_commits * static_cast<std::int64_t>(position), message.size(),
        message));
  }

  void file(const SourceFile& file) const {
    const char* mode = file.kind == SourceFile::Kind::Executable ? "100755" : "100644";
    to_.write(fmt::format("M {} inline {}\ndata {}\n{}\n",
                          file.kind == SourceFile::Kind::Link ? "120000" : mode, file.path,
                          file.bytes.size(), file.bytes));
  }

  void tag(std::string_view name) const {
    to_.write(fmt::format("reset refs/tags/{}\nfrom refs/heads/main\n\n", name));
  }

  void finish() const { to_.write("done\n"); }

 private:
  vm::Descriptor to_;
};

void stream_history(const std::filesystem::path& archive, const HistorySpec& spec,
                    const ImportStream& stream) {
  CommitWriter writer(spec);
  stream.commit(0, fmt::format("Import {}\n\nWithout most of what a tiny x86 kernel does not need. "
                               "Every later\ncommit is made up.\n",
                               archive.filename().string()));
  read_kernel_source(archive, [&](SourceFile file) {
    stream.file(file);
    writer.study(std::move(file));
  });
  stream.tag("old");
  for (std::size_t position = 1; position <= spec.commits; ++position) {
    Edit edit = writer.write(position);
    stream.commit(position, edit.message);
    stream.file({.path = std::move(edit.path), .bytes = std::move(edit.bytes)});
  }
  stream.tag("new");
  stream.finish();
}

}  // namespace

void generate_history(const std::filesystem::path& archive, const HistorySpec& spec,
                      const std::filesystem::path& repository) {
  const std::filesystem::path partial = repository.string() + ".partial";
  const std::filesystem::path log = partial / "import.log";
  vm::remove_tree(partial);
  history::create_repository(partial, "bare = true\ncompression = 1\n");
  vm::Pipe pipe = vm::Pipe::open();
  // Room for git to go on storing while the archive's next stretch is unpacked.
  fcntl(pipe.write_end.number(), F_SETPIPE_SZ, 1U << 20U);
  vm::Process git(history::git_command(partial, {"fast-import", "--quiet", "--done"}),
                  {.in = pipe.read_end.number(),
                   .err = vm::Descriptor::open(log, O_WRONLY | O_CREAT).number()});
  pipe.read_end = {};
  try {
    stream_history(archive, spec, ImportStream(std::move(pipe.write_end)));
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe) {  // Else git has ended, and its log says why.
      throw;
    }
  }
  const std::optional<vm::Exit> exit = git.wait(std::chrono::hours(1));
  if (!exit || !exit->ok()) {
    throw model::HostError(fmt::format("git fast-import failed in {}: {}", partial.string(),
                                       vm::read_file(log, 1000)));
  }
  std::filesystem::remove(log);
  std::filesystem::rename(partial, repository);
}

}  // namespace culprit::cli::demo

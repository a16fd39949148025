#include "cli/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "model/errors.h"
#include "nightly/journal.h"
#include "nightly/journal_report.h"
#include "report/render.h"
#include "vm/host/files.h"

namespace culprit::cli {

void write_result(const std::string& text, const std::filesystem::path& file) {
  if (file.empty() || file == "-") {
    // A reader such as `head` may leave early.
    if ((std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
         std::fflush(stdout) != 0) &&
        errno != EPIPE) {
      vm::throw_errno("write to standard output");
    }
  } else if (std::filesystem::is_directory(file)) {
    throw model::InputError(file.string() + " is a folder. Name a file to write");
  } else if (std::filesystem::is_symlink(file) || std::filesystem::is_other(file)) {
    vm::write_file(file, text);
  } else {
    vm::publish_file(file, text);
  }
}

void create_config(const std::filesystem::path& file, const std::string& text) {
  vm::Descriptor created;
  try {
    created = vm::Descriptor::open(file, O_WRONLY | O_CREAT | O_EXCL);
  } catch (const std::system_error& error) {
    throw model::InputError(
        error.code() == std::errc::file_exists
            ? fmt::format(
                  "{} already exists, and was left as it is; remove it, or name another file",
                  file.string())
            : fmt::format("{}; name another file", error.what()));
  }
  try {
    created.write(text);
  } catch (const std::system_error&) {
    std::filesystem::remove(file);
    throw;
  }
}

void publish_nightly_files(const state::State& state, const config::Settings& settings,
                           std::optional<model::Report>& report) {
  if (const auto row = nightly::latest_nightly_search(state, settings); row && !report) {
    report = nightly::report_of(state, {state, *row, settings.file, settings},
                                state::Detail::WithMeasurements);
  }
  const auto journal = nightly::Journal::find(state, settings.file, settings.variant);
  if (!report || !journal) {
    return;
  }
  const auto publish = [&](report::Format format, const std::filesystem::path& wanted) {
    std::filesystem::path file = wanted;
    const std::string own =
        settings.file.stem().string() + (settings.variant.empty() ? "" : "-" + settings.variant);
    while (!journal->claim(state.name_of_config(file))) {
      file.replace_filename(file.stem().string() + "-" + own + wanted.extension().string());
    }
    if (file != wanted) {
      spdlog::info("writing {}, since {} is another nightly's", file.string(),
                   wanted.filename().string());
    }
    write_result(report::render(*report, format), file);
  };
  const std::filesystem::path& folder = state.folders().state;
  publish(report::Format::Html, settings.nightly.html.value_or(folder / "report.html"));
  publish(report::Format::Junit, settings.nightly.junit.value_or(folder / "junit.xml"));
}

}  // namespace culprit::cli

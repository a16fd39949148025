// Writes every sample in every format into a folder, for the browser's tests and for a look by eye.

#include <filesystem>
#include <iostream>

#include "../samples.h"
#include "report/render.h"
#include "vm/host/files.h"

int main(int argc, char** argv) {
  namespace report = culprit::report;
  if (argc != 2) {
    std::cerr << "usage: write_samples FOLDER\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const auto write = [&](const auto& samples) {
    for (const auto& [name, sample] : samples) {
      for (const std::string& format : report::format_names()) {
        culprit::vm::write_file((folder / name).replace_extension(format),
                                report::render(sample, *report::format_named(format)));
      }
    }
  };
  write(culprit::testing::sample_reports());
  write(culprit::testing::sample_comparisons());
  culprit::vm::write_file(
      folder / "overview.html",
      report::render(culprit::testing::sample_overview(), report::Format::Html));
  culprit::vm::write_file(folder / "large.html",
                          report::render(culprit::testing::large_report(), report::Format::Html));
}

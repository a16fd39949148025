#include <memory>

#include "cli/commands.h"
#include "probe/supervisor.h"
#include "probe/worker.h"

namespace culprit::cli {

Action define_worker(CLI::App& command) {
  struct Options {
    std::filesystem::path folder;
    bool tethered = false;
  };
  const auto options = std::make_shared<Options>();
  command.description("Carry out one probe; culprit starts this itself")->group("");
  command.add_option("folder", options->folder, "The probe's folder")->required();
  command.add_flag("--tethered", options->tethered, "Stop when standard input closes");
  return [options](const Common& /*common*/) {
    const int code =
        probe::supervise([&] { return probe::work_on_probe(options->folder); }, options->tethered);
    return code == 0 ? ExitCode::Done : ExitCode::HostFailed;
  };
}

}  // namespace culprit::cli

#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "machine/machine.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::cli {
namespace {

struct GcOptions {
  std::optional<std::uint64_t> max_size;
  bool all = false;
};

void collect_garbage(const Common& common, const GcOptions& options) {
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  const std::uint64_t limit = options.max_size.value_or(options.all ? 0 : settings.cache.max_size);
  const auto trimmed = state.cache().trim(limit);
  write_result(fmt::format("Removed {} ({}); the cache now holds {}. Every measurement stays.\n",
                           support::count_of(trimmed.removed, "artifact"),
                           support::format_size(trimmed.bytes_freed),
                           support::format_size(trimmed.bytes_left)));
  if (options.all) {
    vm::remove_tree(state.folders().builders());
    vm::remove_tree(state.folders().prepared());
    write_result("Removed the checkouts, the compiler cache and the prepared workloads.\n");
  }
  machine::machine_for(settings)->give_back();
}

}  // namespace

Action define_gc(CLI::App& command) {
  const auto options = std::make_shared<GcOptions>();
  command.description("Trim the cache of built artifacts; measurements and logs stay");
  command
      .add_option_function<std::string>(
          "--max-size",
          [options](const std::string& text) {
            options->max_size = parse_bytes("--max-size", text);
          },
          "Trim to this, such as 2GiB (default: the config's [cache] max_size)")
      ->type_name("SIZE");
  command.add_flag("--all", options->all, "Remove all that can be built again, checkouts included");
  return [options](const Common& common) {
    collect_garbage(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli

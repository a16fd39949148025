#include "vm/session/stage.h"

#include <algorithm>
#include <array>

namespace culprit::vm {
namespace {

struct StageNames {
  Stage stage;
  std::string_view word;
  std::string_view description;
};

constexpr auto stage_table = std::to_array<StageNames>({
    {Stage::Boot, "boot", "the boot"},
    {Stage::NoDisk, "no-disk", "the search for culprit's disk"},
    {Stage::Devices, "devices", "setting up the guest's devices"},
    {Stage::Unpack, "unpack", "culprit's own unpacking of the workload's files"},
    {Stage::Settle, "settle", "waiting for the guest to fall idle"},
    {Stage::NextWorkload, "next", "the change to the next workload"},
    {Stage::Install, "install", "installing the kernel in the image"},
    {Stage::Shell, "shell", "the shell"},
    {Stage::Prepare, "prepare", "the workload's prepare"},
    {Stage::Setup, "setup", "the workload's setup"},
    {Stage::Reset, "reset", "the workload's reset"},
    {Stage::WarmUp, "warm-up", "the workload's warm-up"},
    {Stage::Command, "command", "the workload's command"},
    {Stage::Check, "check", "the workload's check"},
    {Stage::Finish, "finish", "sending the results"},
    {Stage::Results, "results", "sending the results"},
    {Stage::Done, "done", "shutting down"},
});
static_assert(stage_table.size() == static_cast<std::size_t>(Stage::Done) + 1);

}  // namespace

std::optional<Stage> stage_named(std::string_view word) {
  const auto* const found = std::ranges::find(stage_table, word, &StageNames::word);
  return found == stage_table.end() ? std::nullopt : std::optional(found->stage);
}

std::string_view describe(Stage stage) {
  return std::ranges::find(stage_table, stage, &StageNames::stage)->description;
}

}  // namespace culprit::vm

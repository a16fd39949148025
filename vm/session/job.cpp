#include "vm/session/job.h"

#include <fmt/format.h>

#include <csignal>

namespace culprit::vm {

std::string last_words(std::string_view output) {
  constexpr int max_lines = 6;
  constexpr std::size_t max_bytes = 800;
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  std::size_t start = output.size();
  for (int lines = 0; start > 0 && output.size() - start < max_bytes; --start) {
    lines += output[start - 1] == '\n' ? 1 : 0;
    if (lines == max_lines) {
      break;
    }
  }
  std::string words(output.substr(start));
  std::erase(words, '\r');
  return words.empty() ? words : ":\n" + words;
}

std::string name_of_stage(std::string_view stage) {
  if (stage == "devices") {
    return "setting up the guest's devices";
  }
  if (stage == "unpack") {
    return "unpacking the workload's files";
  }
  if (stage == "install") {
    return "installing the kernel in the image";
  }
  if (stage == "settle") {
    return "waiting for the guest to fall idle";
  }
  if (stage == "finish") {
    return "sending the results";
  }
  return fmt::format("the workload's {}", stage);
}

void fail_stage(JobResult& result, std::string_view stage, int status) {
  constexpr int killed = 128 + SIGKILL;
  const bool booting = stage == "devices" || stage == "unpack" || stage == "install";
  result.exit_status = status;
  result.ending = booting ? Ending::BootFailed : Ending::Failed;
  if (status == skip_status) {
    result.ending = Ending::Skipped;
  }
  const std::string& said = result.err.empty() ? result.out : result.err;
  result.reason = fmt::format("{} exited with {}{}{}", name_of_stage(stage), status,
                              status == killed ? " (killed, perhaps for lack of memory)" : "",
                              last_words(stage == "command" ? said : result.notes));
}

std::string timeout_reason(std::string_view stage, std::chrono::milliseconds timeout) {
  return fmt::format("{} did not end within {:g} s", name_of_stage(stage),
                     std::chrono::duration<double>(timeout).count());
}

}  // namespace culprit::vm

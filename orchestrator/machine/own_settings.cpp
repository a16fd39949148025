#include "machine/own_settings.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "support/digest.h"
#include "vm/session/embedded.h"

namespace culprit::machine {
namespace {

// Any edit of a setting changes its digest, and so starts new series. After an edit that leaves
// what is timed as it was, put the new digest here: the test OwnSettings prints it.
constexpr auto measuring_as_first_release = std::to_array<std::string_view>({
    "27e30fe3173c16b1cc2d55f27632e67b",  // Linux's arguments on x86,
    "43d63d2989a612657347e9f21d545b99",  // and elsewhere
    "1d9feba76b34b170d5144841ca5874bc",  // NetBSD's
    "fa8784ea3a2cbf482f574b7d2dc6173e",  // FreeBSD's
    "3e7e90a715146fca62612fd9c44e4172",  // QEMU's arguments on the real clock,
    "5544f900169d36199da0060ba66b4b04",  // and on the instruction clock
    "645b10c2fce150e37aa644917099e5b4",  // the scripts of a Linux guest,
    "834a8977f730ae0023bb09112d0f37b4",  // and of a rig
    "40cdf6497701e1138e2b1c9a23619987",  // the download server
});

}  // namespace

model::Facts::value_type own_setting(const std::string& name, const std::string& text) {
  const std::string digest = support::digest_of_bytes(text);
  const bool is_new = !text.empty() && std::ranges::count(measuring_as_first_release, digest) == 0;
  return {"culprit's " + name, is_new ? digest : ""};
}

std::string code_of(std::initializer_list<std::string_view> files) {
  std::string code;
  for (const std::string_view file : files) {
    std::istringstream lines{std::string(vm::guest_sources().at(file))};
    for (std::string line; std::getline(lines >> std::ws, line);) {
      code += line.starts_with("# ") || line.starts_with("// ") ? "" : line + "\n";
    }
  }
  return code;
}

}  // namespace culprit::machine

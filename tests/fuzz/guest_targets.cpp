// What a guest sends.

#include <chrono>
#include <vector>

#include "targets.h"
#include "vm/image/archives.h"
#include "vm/qemu/login.h"
#include "vm/session/bundle.h"
#include "vm/session/channel.h"
#include "vm/session/console.h"
#include "vm/session/session.h"

namespace culprit::fuzz {
namespace {

/// As reads from a serial port might cut it: each piece's first byte gives its length.
std::vector<std::string_view> pieces_of(std::string_view input) {
  std::vector<std::string_view> pieces;
  while (!input.empty()) {
    pieces.push_back(input.substr(0, static_cast<unsigned char>(input[0]) % 23U + 1));
    input.remove_prefix(pieces.back().size());
  }
  return pieces;
}

}  // namespace

void console(std::string_view input) {
  const std::string whole = vm::PlainText().feed(input);
  require(whole.find('\x1b') == std::string::npos, "plain text has no escape");
  vm::PlainText plain;
  std::string joined;
  for (const std::string_view piece : pieces_of(input)) {
    joined += plain.feed(piece);
  }
  require(joined == whole, "plain text does not depend on the pieces");

  for (const vm::System& system : vm::systems()) {
    vm::ConsoleWatcher at_once(system.os);
    at_once.feed(whole);
    vm::ConsoleWatcher by_pieces(system.os);
    for (const std::string_view piece : pieces_of(whole)) {
      by_pieces.feed(piece);
    }
    require(by_pieces.failure() || !at_once.failure(), "cutting the text hides no panic");
  }
}

void channel(std::string_view input) {
  vm::ChannelReader at_once;
  const std::vector<vm::Stage> expected = at_once.feed(input);
  vm::ChannelReader by_pieces;
  std::vector<vm::Stage> stages;
  for (const std::string_view piece : pieces_of(input)) {
    const std::vector<vm::Stage> begun = by_pieces.feed(piece);
    stages.insert(stages.end(), begun.begin(), begun.end());
  }
  require(stages == expected, "the stages do not depend on the pieces");
  require(by_pieces.results() == at_once.results(), "the results do not depend on the pieces");
}

void login(std::string_view input) {
  vm::Login dialogue("root", "secret", "start");
  std::chrono::milliseconds now{};
  while (!input.empty()) {
    // A line is one read, and an empty line is a long silence.
    const std::string read = take_line(input);
    now += std::chrono::milliseconds(read.empty() ? 5000 : 50);
    require(dialogue.respond(read, now).size() < 255, "what is typed fits a BSD terminal's line");
  }
}

void results(std::string_view input) {
  constexpr std::size_t limit = 2000;
  std::size_t unpacked = 0;
  for (const auto& [name, bytes] : vm::read_tar(input, limit)) {
    unpacked += bytes.size();
  }
  require(unpacked <= limit, "an archive is unpacked within the limit");

  // Few changes to an archive keep its checksums right, so the members are also made directly.
  vm::Members members{{"status", take_line(input)}};
  members["times"] = members["err"] = members["notes"] = input;
  const vm::SessionResult result = vm::result_from(members, {});
  require(result.outcome == model::Outcome::Ok || !result.reason.empty(), "a failure has a reason");
  if (result.times) {
    require(result.times->real >= 0 && result.times->user >= 0 && result.times->sys >= 0,
            "a time is not negative");
  }
  vm::last_words(input);
}

}  // namespace culprit::fuzz

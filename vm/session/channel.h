#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/session/stage.h"

namespace culprit::vm {

/// Reads what guest/session.sh sends, in pieces of any size and among any other text: a marker
/// "@culprit:NUMBER:STAGE:ARGUMENT@" as each stage starts, and last the results.
class ChannelReader {
 public:
  /// The stages that began in these bytes. A marker that is repeated counts once.
  std::vector<Stage> feed(std::string_view bytes);

  /// The archive that follows Stage::Results, once all of it is here.
  std::optional<std::string_view> results() const;

 private:
  void take_marker(std::string_view marker, std::vector<Stage>& stages);

  std::string pending_;
  std::size_t last_number_ = 0;
  std::optional<std::size_t> results_size_;
};

}  // namespace culprit::vm

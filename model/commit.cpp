#include "model/commit.h"

#include <charconv>
#include <stdexcept>

namespace culprit::model {

CommitId CommitId::from_hex(std::string_view hex) {
  CommitId id;
  bool valid = hex.size() == 2 * id.bytes.size();
  for (std::size_t i = 0; valid && i < id.bytes.size(); ++i) {
    const char* pair = hex.data() + 2 * i;
    valid = std::from_chars(pair, pair + 2, id.bytes[i], 16).ptr == pair + 2;
  }
  if (!valid) {
    throw std::invalid_argument("not a full commit hash: " + std::string(hex));
  }
  return id;
}

std::string CommitId::hex() const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const std::uint8_t byte : bytes) {
    text += digits[byte / 16];
    text += digits[byte % 16];
  }
  return text;
}

std::string CommitId::brief() const { return hex().substr(0, 12); }

}  // namespace culprit::model

#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace culprit::model {

/// A commit's hash. Binary, because a line can hold millions.
struct CommitId {
  std::array<std::uint8_t, 20> bytes{};

  /// Throws std::invalid_argument unless given 40 hexadecimal digits.
  static CommitId from_hex(std::string_view hex);
  std::string hex() const;
  /// Twelve digits, as Linux writes them.
  std::string brief() const;

  auto operator<=>(const CommitId&) const = default;
};

/// What a report says about a commit. Every string is valid UTF-8 and otherwise untrusted.
struct Commit {
  CommitId id;
  std::vector<CommitId> parents;
  std::string author;
  std::string email;
  std::int64_t committed_at = 0;  ///< Seconds since 1970, UTC.
  std::string subject;
  std::string body;
  std::vector<std::string> files;  ///< Changed against the first parent.
};

}  // namespace culprit::model

template <>
struct std::hash<culprit::model::CommitId> {
  std::size_t operator()(const culprit::model::CommitId& id) const noexcept {
    std::size_t prefix = 0;
    std::memcpy(&prefix, id.bytes.data(), sizeof prefix);
    return prefix;
  }
};

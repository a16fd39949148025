#pragma once

#include <re2/stringpiece.h>

#include <string_view>

/// RE2's view of text may be Abseil's own, which does not convert to or from the standard one.
namespace culprit::workloads {

inline re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view view_of(re2::StringPiece text) { return {text.data(), text.size()}; }

}  // namespace culprit::workloads

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "model/result.h"

// culprit's own part in a measurement, which an upgrade may change.
namespace culprit::machine {

/// The fact "culprit's NAME". Its value is a digest of `text`, or empty while that measures as the
/// first release did, whose series had no such facts.
model::Facts::value_type own_setting(const std::string& name, const std::string& text);

/// The embedded files of these names, without their lines of comment.
std::string code_of(std::initializer_list<std::string_view> files);

}  // namespace culprit::machine

#pragma once

#include <string>
#include <string_view>

#include "model/result.h"
#include "vm/host/environment.h"

// What a script owes to the shell that culprit was started in.
namespace culprit::support {

/// Part of the name of each of these facts.
inline constexpr std::string_view shell_fact = "shell's ";

model::Facts facts_of_variables(const vm::Variables& variables);

enum class Programs { OutsideSystem, All };
/// The contents of the programs that PATH has for the words of `script`.
model::Facts facts_of_programs(const std::string& script, Programs which);

}  // namespace culprit::support

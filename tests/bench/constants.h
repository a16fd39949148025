#pragma once

#include <string>
#include <utility>
#include <vector>

// The planner's constants by their names. A background's are named like "jitter.2".
namespace culprit::bench {

/// All but those of the backgrounds.
std::vector<std::string> constant_names();
double constant(const std::string& name);
void set_constant(const std::string& name, double value);
/// Takes NAME=VALUE.
void assign_constant(const std::string& assignment);
/// The value at which it has no effect or, if there is none, about its half and its double.
std::vector<std::pair<std::string, double>> ablations_of(const std::string& name);

}  // namespace culprit::bench

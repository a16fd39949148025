#include "machine/profile.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "vm/host/files.h"

namespace culprit::machine {
namespace {

std::map<std::string, double> own_costs(const model::FunctionCosts& functions) {
  std::map<std::string, double> costs;
  for (const model::FunctionCost& function : functions) {
    costs[function.name] = function.own;
  }
  return costs;
}

}  // namespace

std::string without_clone_suffix(const std::string& symbol) {
  return symbol.substr(0, symbol.find('.', 1));
}

std::string plain_name(const std::string& demangled) {
  static const RE2 innermost(R"((\w)(?:<[^<>]*>|\[abi:\w+\])+)", RE2::Latin1);
  static const RE2 version(R"(\b(?:v\d+|__\w*\d+)::|\(anonymous namespace\)::)", RE2::Latin1);
  static const RE2 signature(R"((?:^|\s)([\w:~]+(?:operator[^(]*(?:\(\))?)?)\()", RE2::Latin1);
  std::string name = demangled == "(below main)" ? "[below main]" : demangled;
  RE2::GlobalReplace(&name, version, "");
  while (RE2::GlobalReplace(&name, innermost, R"(\1)") > 0) {
  }
  RE2::PartialMatch(std::string(name), signature, &name);
  return name.starts_with('[')
             ? name
             : without_clone_suffix(name.substr(
                   name.find("operator") == std::string::npos ? name.rfind(' ') + 1 : 0));
}

bool holds_a_program(const std::filesystem::path& artifact) {
  return std::ranges::any_of(
      std::filesystem::recursive_directory_iterator(artifact), [](const auto& entry) {
        return entry.is_regular_file() && vm::read_file(entry.path(), 4) == "\177ELF";
      });
}

std::map<std::string, std::string> renames_between(const model::FunctionCosts& before,
                                                   const model::FunctionCosts& after) {
  const std::map<std::string, double> earlier = own_costs(before);
  const std::map<std::string, double> later = own_costs(after);
  double least = 0;
  for (const model::FunctionCost& function : before) {
    least += function.own / 1000;
  }
  const auto only_in = [&](const auto& costs, const auto& others) {
    std::map<std::string, double> own = costs;
    std::erase_if(own, [&](const auto& entry) {
      return entry.second <= least || others.contains(entry.first) || entry.first.starts_with('[');
    });
    return own;
  };
  std::map<std::string, double> arrivals = only_in(later, earlier);
  std::map<std::string, std::string> renamed;
  for (const auto& gone : only_in(earlier, later)) {
    // A name with a new ending and a like cost, or any name with just the same cost.
    const auto same = std::ranges::find_if(arrivals, [&](const auto& arrival) {
      const bool is_alike = arrival.first.find(gone.first) != std::string::npos ||
                            gone.first.find(arrival.first) != std::string::npos;
      return std::abs(arrival.second / gone.second - 1) < (is_alike ? 0.5 : 0.001);
    });
    if (same != arrivals.end()) {
      renamed[gone.first] = same->first;
      arrivals.erase(same);
    }
  }
  return renamed;
}

model::FunctionCosts CallTree::costs() const {
  std::map<std::string, model::FunctionCost> by_name;
  std::vector<model::FunctionCost*> of_call;
  std::vector<double> wholes;
  for (const Call& call : calls) {
    const Function& function = functions[call.function];
    of_call.push_back(
        &by_name.try_emplace(function.name, function.name, function.file, function.in_kernel)
             .first->second);
    wholes.push_back(static_cast<double>(call.instructions));
    of_call.back()->own += wholes.back();
  }
  for (std::size_t i = calls.size(); i-- > 0;) {
    auto outer = calls[i].caller;
    if (outer) {
      wholes[*outer] += wholes[i];
      auto& [own, whole] = of_call[*outer]->callees[of_call[i]->name];
      own += static_cast<double>(calls[i].instructions);
      whole += wholes[i];
    }
    while (outer && of_call[*outer] != of_call[i]) {
      outer = calls[*outer].caller;
    }
    of_call[i]->whole += outer ? 0 : wholes[i];
  }
  model::FunctionCosts all;
  for (auto& [name, cost] : by_name) {
    all.push_back(std::move(cost));
  }
  return all;
}

void CallTree::add_stack(const std::vector<Function>& path, std::uint64_t instructions) {
  std::optional<std::size_t> caller;
  for (const Function& function : path) {
    calls.push_back({caller, functions.size(), &function == &path.back() ? instructions : 0});
    functions.push_back(function);
    caller = calls.size() - 1;
  }
}

CallTree Profile::calls(double weight) const {
  CallTree tree;
  const auto weighed = [&](std::size_t samples) {
    return static_cast<std::uint64_t>(weight * static_cast<double>(samples));
  };
  for (const auto& [stack, samples] : stacks) {
    std::vector<Function> path;
    std::istringstream names(stack);
    for (std::string name; std::getline(names, name, ';');) {
      path.push_back({name});
    }
    tree.add_stack(path, weighed(samples));
  }
  for (const auto& [name, entry] : stacks.empty() ? functions : std::map<std::string, Entry>()) {
    tree.add_stack({{name, entry.file}}, weighed(entry.samples));
  }
  return tree;
}

std::uint64_t CallTree::total(std::string_view root) const {
  std::uint64_t sum = 0;
  std::vector<bool> counts;
  for (const Call& call : calls) {
    counts.push_back(call.caller ? counts[*call.caller]
                                 : root.empty() || functions[call.function].name == root);
    sum += counts.back() ? call.instructions : 0;
  }
  return sum;
}

void Profile::add(const std::string& function, const std::string& file, std::size_t samples) {
  Entry& entry = functions[function];
  if (samples > entry.samples) {
    entry.file = file;
  }
  entry.samples += samples;
}

std::size_t Profile::samples() const {
  std::size_t sum = 0;
  for (const auto& [name, entry] : functions) {
    sum += entry.samples;
  }
  return sum;
}

}  // namespace culprit::machine

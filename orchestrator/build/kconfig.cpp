#include "build/kconfig.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <sstream>
#include <utility>

#include "model/mapped.h"
#include "vm/host/text.h"

namespace culprit::build {

Kconfig Kconfig::parse(std::string_view text) {
  static const RE2 assigned(R"(\s*CONFIG_(\w+)\s*=\s*(".*"|[^\s#]*)\s*(?:#.*)?)", RE2::Latin1);
  static const RE2 unset(R"(\s*#\s*CONFIG_(\w+) is not set\s*)", RE2::Latin1);
  Kconfig options;
  std::istringstream lines{std::string(vm::without_bom(text))};
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    std::string value;
    if (RE2::FullMatch(line, assigned, &name, &value)) {
      options.set(name, value.size() == 1 ? boost::to_lower_copy(value) : value);
    } else if (RE2::FullMatch(line, unset, &name)) {
      options.set(name, "n");
    }
  }
  return options;
}

std::string Kconfig::value(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "n" : found->second.value;
}

std::vector<std::string> Kconfig::names() const {
  auto names = mapped(settings_ | std::views::keys);
  std::ranges::sort(names, {}, [&](const std::string& name) { return settings_.at(name).order; });
  return names;
}

void Kconfig::set(const std::string& name, std::string value) {
  settings_[name] = {.value = std::move(value), .order = next_order_++};
}

void Kconfig::lay_over(const Kconfig& other) {
  for (const std::string& name : other.names()) {
    set(name, other.value(name));
  }
}

std::string Kconfig::text() const {
  std::string text;
  for (const std::string& name : names()) {
    text += value(name) == "n" ? fmt::format("# CONFIG_{} is not set\n", name)
                               : fmt::format("CONFIG_{}={}\n", name, value(name));
  }
  return text;
}

}  // namespace culprit::build

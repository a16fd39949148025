#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace culprit::build {

/// The options of a Linux .config or of a fragment of one. Names lack the "CONFIG_".
class Kconfig {
 public:
  /// Passes over every line that sets no option.
  static Kconfig parse(std::string_view text);

  /// "n" for an option that is off or not mentioned.
  std::string value(const std::string& name) const;
  bool mentions(const std::string& name) const { return settings_.contains(name); }
  /// In the order in which they were last set.
  std::vector<std::string> names() const;

  void set(const std::string& name, std::string value);
  void lay_over(const Kconfig& other);

  /// Later settings come later, which is how Kconfig settles a choice between options.
  std::string text() const;

 private:
  struct Setting {
    std::string value;
    std::size_t order = 0;
  };
  std::map<std::string, Setting> settings_;
  std::size_t next_order_ = 0;
};

}  // namespace culprit::build

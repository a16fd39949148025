#include "targets.h"

#include <algorithm>
#include <stdexcept>

namespace culprit::fuzz {

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{{"build_output", build_output},
                                                 {"channel", channel},
                                                 {"config_file", config_file},
                                                 {"console", console},
                                                 {"dates_and_urls", dates_and_urls},
                                                 {"globs", globs},
                                                 {"json_metric", json_metric},
                                                 {"kconfig", kconfig},
                                                 {"kernel_files", kernel_files},
                                                 {"login", login},
                                                 {"profiles", profiles},
                                                 {"quantities", quantities},
                                                 {"regex_metric", regex_metric},
                                                 {"results", results},
                                                 {"text", text},
                                                 {"time_output", time_output}};
  return all;
}

void require(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(std::string("broken promise: ") + promise);
  }
}

std::string take_line(std::string_view& input) {
  std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

}  // namespace culprit::fuzz

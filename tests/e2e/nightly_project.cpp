#include "e2e/nightly_project.h"

#include <fmt/format.h>

#include <sstream>

namespace culprit::e2e {

std::ostream& operator<<(std::ostream& to, const OneNight& night) {
  return to << "exit " << night.exit << "\n" << night.out << night.err;
}

NightlyProject::NightlyProject() {
  config.source = "range = \"old..main\"\nbranch = \"main\"";
  config.workload_command =
      R"(awk '{ sum += $1 } END { print "value", sum }' "$CULPRIT_OUT"/cost*)";
  config.search += "\nresolution = \"50%\"";
  config.more =
      "[notify]\ncommand = '! test -e refuse && { echo \"Subject: $CULPRIT_SUBJECT\"; cat; } "
      ">>mail'";
}

std::string NightlyProject::grow(std::size_t count, const Files& change) {
  std::vector<Files> all(count);
  all[count / 2] = change;
  for (Files& files : all) {
    files["notes"] = fmt::format("grown {}", ++grown_);
  }
  return repo.commit_each(all)[count / 2];
}

void NightlyProject::add_noise(double deviation, unsigned seed) {
  vm::write_file(home() / "random", std::to_string(seed * 7919 + 1) + "\n");
  config.workload_command = fmt::format(R"(awk '
function uniform() {{ state = state * 48271 % 2147483647; return state / 2147483647 }}
NR == 1 {{ state = $1; next }}
{{ sum += $1 }}
END {{
  radius = sqrt(-2 * log(uniform()))
  print "value", sum * (1 + {} * radius * cos(6.283185 * uniform()))
  printf "%d\n", state > "random"
}}' random "$CULPRIT_OUT"/cost*)",
                                        deviation);
}

OneNight NightlyProject::night(const Words& options) const {
  const auto count = [this](const std::string& table) {
    return exists(home() / ".culprit/culprit.db") ? sql("SELECT count(*) FROM " + table) : 0;
  };
  OneNight done{.builds = -count("builds"), .runs = -count("runs")};
  Words arguments{"nightly"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const vm::Output output = culprit(arguments);
  done.exit = output.exit.signal == 0 ? output.exit.code : -output.exit.signal;
  done.out = output.out;
  done.err = output.err;
  done.builds += count("builds");
  done.runs += count("runs");
  // News is a paragraph of its own, and without any the output has only one.
  if (const std::size_t end = output.out.find("\n\n"); end != std::string::npos) {
    std::istringstream lines(output.out.substr(0, end));
    for (std::string line; std::getline(lines, line);) {
      done.news.push_back(line);
    }
  }
  return done;
}

std::string NightlyProject::file(const std::string& name) const {
  return exists(home() / name) ? vm::read_file(home() / name) : "";
}

::testing::Matcher<std::string> says(const std::string& start, const std::string& commit) {
  return ::testing::AllOf(::testing::StartsWith(start), ::testing::HasSubstr(commit.substr(0, 12)));
}

}  // namespace culprit::e2e

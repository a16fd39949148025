#include "compare/bisect_commands.h"

#include <map>
#include <optional>
#include <utility>

#include "model/errors.h"
#include "support/text.h"
#include "vm/host/process.h"

namespace culprit::compare {
namespace {

/// Whether `range` can be shown and pasted, and then means these ends.
bool reads_as(state::Session& session, const std::string& range, const history::Range& ends) {
  try {
    const history::Range read =
        session.project.repository().resolve_range(range, session.project.settings().source.branch);
    return read.old_end == ends.old_end && read.new_end == ends.new_end &&
           !range.starts_with('-') && support::one_line(range) == range;
  } catch (const model::InputError&) {
    return false;
  }
}

/// In the user's own words where they serve, and with an ancestor first.
std::optional<std::string> range_between(state::Session& session, const Column& first,
                                         const Column& second) {
  if (!first.target.commit || !second.target.commit ||
      first.target.commit == second.target.commit) {
    return std::nullopt;
  }
  history::Range ends{*first.target.commit, *second.target.commit};
  const auto base = session.project.repository().merge_base(ends.old_end, ends.new_end);
  if (!base) {
    return std::nullopt;
  }
  std::string typed = first.name + ".." + second.name;
  if (*base == ends.new_end) {
    std::swap(ends.old_end, ends.new_end);
    typed = second.name + ".." + first.name;
  }
  return reads_as(session, typed, ends) ? typed : ends.old_end.hex() + ".." + ends.new_end.hex();
}

/// For pairs of columns, the workloads under which they differ.
auto differing_pairs(const Comparer& comparer) {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::string>> pairs;
  for (const WorkloadTable& judged : comparer.tables()) {
    for (const Contrast& contrast : judged.within_variants) {
      for (std::size_t place = 1; place < contrast.columns.size(); ++place) {
        if (has_verdict(contrast, place, model::Verdict::Worse) ||
            has_verdict(contrast, place, model::Verdict::Better)) {
          pairs[{contrast.columns.front(), contrast.columns[place]}].push_back(
              judged.runs.workload);
        }
      }
    }
  }
  return pairs;
}

}  // namespace

std::vector<std::string> bisect_commands(state::Session& session, const Comparer& comparer,
                                         const std::vector<std::string>& options) {
  const std::vector<Column>& columns = comparer.layout().columns;
  std::vector<std::string> lines;
  for (const auto& [pair, workloads] : differing_pairs(comparer)) {
    const auto range = range_between(session, columns[pair.first], columns[pair.second]);
    if (!range) {
      continue;
    }
    std::vector<std::string> words{*range};
    if (const std::string& variant = columns[pair.first].target.variant; !variant.empty()) {
      words.insert(words.end(), {"--variant", variant});
    }
    if (workloads.size() < session.project.settings().workloads.size()) {
      for (const std::string& workload : workloads) {
        words.insert(words.end(), {"--workload", workload});
      }
    }
    words.insert(words.end(), options.begin(), options.end());
    std::string& line = lines.emplace_back("culprit run");
    for (const std::string& word : words) {
      line += " " + vm::shell_quote(word);
    }
  }
  return lines;
}

}  // namespace culprit::compare

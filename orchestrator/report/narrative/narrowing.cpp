#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/mapped.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

std::string whole_percent(double share) { return fmt::format("{}%", std::lround(100 * share)); }

/// "98% of the step (90% to 106%)"
std::string share_of_step(const model::Share& share) {
  if (!share.value) {
    return "a share of the step that could not be measured";
  }
  const model::Interval& interval = share.interval;
  return whole_percent(*share.value) + " of the step" +
         (interval.low == interval.high ? ""
                                        : fmt::format(" ({} to {})", whole_percent(interval.low),
                                                      whole_percent(interval.high)));
}

void add_inner_commit(const model::InnerCommit& inner, std::size_t most, Blocks& blocks) {
  const model::Commit& commit = inner.commit;
  const std::string cited = cite(commit);
  std::string text = inner.submodule.empty() ? "Among the commits that could not be tested, "
                                             : "In the submodule " + inner.submodule + ", ";
  text += inner.dropped ? "the loss of " : "";
  text += inner.candidates == 1
              ? cited
              : fmt::format("one of the {} commits up to {}", inner.candidates, cited);
  text += " makes " + share_of_step(inner.share) + ".";
  if (!inner.mends.empty()) {
    const auto mends = mapped(inner.mends, &model::CommitId::brief);
    text += fmt::format(" It was measured with the fewest hunks of {} that make it work.",
                        listed(mends));
  }
  blocks.emplace_back(Paragraph{text});
  if (inner.candidates == 1) {
    blocks.emplace_back(
        Fields{{{"Commit", commit.id.hex()},
                {"Date", support::format_time(commit.committed_at)},
                {"Author", shortened(commit.author, 200)},
                {"Files", fmt::to_string(fmt::join(at_most(commit.files, most), ", "))}}});
  }
}

Table table_of_parts(const std::vector<model::Part>& parts) {
  const auto cell = [](const std::optional<model::Share>& share) {
    return share && share->value ? whole_percent(*share->value) : "fails";
  };
  Table table{.head = {"Part", "Alone", "The rest without it"}, .alignment = "lrr"};
  for (const model::Part& part : parts) {
    table.rows.push_back({.cells = {part.name, cell(part.alone), cell(part.others)}});
  }
  return table;
}

void add_parts(const model::Narrowing& found, std::size_t most, Blocks& blocks) {
  const std::string noun = found.variants.empty() ? "hunk" : "difference";
  const std::size_t count = found.parts.size();
  const std::string all = support::count_of(found.all_parts, noun);
  const std::string share = share_of_step(found.share);
  if (found.all_parts == 1) {
    blocks.emplace_back(
        Paragraph{fmt::format("There is only one {}: {}", noun, found.parts[0].name)});
  } else if (count == 1) {
    blocks.emplace_back(Paragraph{fmt::format("Of {}, this one alone makes {}:", all, share)});
    blocks.emplace_back(Bullets{{found.parts[0].name}});
  } else {
    blocks.emplace_back(
        Paragraph{fmt::format("Of {}, these {} together make {}{}:", all, count, share,
                              found.finished ? ", and each of them is needed" : "")});
    auto names = mapped(found.parts, &model::Part::name);
    blocks.push_back(found.parts.back().others ? Block(table_of_parts(found.parts))
                                               : Bullets{at_most(std::move(names), most)});
  }
  constexpr std::size_t most_quoted = 4;
  for (const model::Part& part : found.parts) {
    if (count <= most_quoted && !part.diff.empty()) {
      blocks.emplace_back(
          Quote{first_lines((count > 1 ? part.name + "\n" : "") + part.diff, most + 8), true});
    }
  }
}

}  // namespace

Blocks describe_narrowing(const model::Narrowing& found, std::size_t most) {
  if (!found.problem.empty()) {
    return {Paragraph{"This could not be narrowed, because " + found.problem}};
  }
  // A range's commit holds the hunks, and a hunk holds a submodule's commit.
  Blocks blocks;
  const auto add_commits = [&](bool in_submodules) {
    for (const model::InnerCommit& inner : found.commits) {
      if (inner.submodule.empty() != in_submodules) {
        add_inner_commit(inner, most, blocks);
      }
    }
  };
  add_commits(false);
  if (!found.parts.empty()) {
    add_parts(found, most, blocks);
  }
  add_commits(true);
  if (!found.finished) {
    blocks.emplace_back(
        Paragraph{"The narrowing stopped early; \"culprit narrow\" goes on with it."});
  } else if (blocks.empty()) {
    blocks.emplace_back(Paragraph{"The two sides have no difference that could be taken apart."});
  }
  return blocks;
}

Section narrowing_section(const model::Narrowing& found) {
  const auto name = [](const std::string& variant) {
    return variant.empty() ? "the plain config" : variant;
  };
  return {fmt::format("What changes {} from {} to {}", found.metric, name(found.variants.front()),
                      name(found.variants.back())),
          describe_narrowing(found, 20)};
}

}  // namespace culprit::report

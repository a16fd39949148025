#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/formats/formats.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

constexpr std::size_t lines_in_an_issue = 20;

/// Text that stays text: no markup, and no mention of a person or an issue, which would notify.
std::string markdown_text(std::string_view untrusted) {
  const std::string line = support::one_line(untrusted);
  const std::size_t after_digits = line.find_first_not_of("0123456789 ");
  std::string text;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const char next = i + 1 < line.size() ? line[i + 1] : ' ';
    const bool starts_list = i == after_digits && (next == ' ' || next == '-') &&
                             std::string_view("-+.)").find(c) != std::string_view::npos;
    if (starts_list || std::string_view("\\`*_[]<>|#&~$").find(c) != std::string_view::npos) {
      text += '\\';
    }
    text += c;
    if ((c == '@' || c == '#') && next != ' ') {
      text += "&#8203;";  // A space of no width.
    }
  }
  return text;
}

/// The fence is longer than any run of backticks inside.
std::string fenced(std::string_view untrusted, std::string_view language) {
  const std::string text = support::printable(untrusted);
  std::string fence = "```";
  while (text.find(fence) != std::string::npos) {
    fence += '`';
  }
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, language, text,
                     text.ends_with('\n') ? "" : "\n");
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const {
    return "#### " + markdown_text(heading.text) + "\n";
  }

  std::string operator()(const Paragraph& paragraph) const {
    return markdown_text(paragraph.text) + "\n";
  }

  std::string operator()(const Bullets& bullets) const {
    std::string text;
    for (const std::string& item : bullets.items) {
      text += "- " + markdown_text(item) + "\n";
    }
    return text;
  }

  std::string operator()(const Fields& fields) const {
    std::string text;
    for (const auto& [name, value] : fields.entries) {
      text += fmt::format("- **{}:** {}\n", name, markdown_text(value));
    }
    return text;
  }

  std::string operator()(const Quote& quote) const { return fenced(quote.text, "text"); }

  std::string operator()(const Verbatim& verbatim) const {
    return fenced(fmt::format("{}", fmt::join(verbatim.lines, "\n")),
                  verbatim.kind == Verbatim::Kind::Command ? "sh" : "text");
  }

  std::string operator()(const Table& table) const {
    std::string text = row(table.head) + "|";
    for (const char alignment : table.alignment) {
      text += alignment == 'r' ? "--:|" : "---|";
    }
    text += "\n";
    for (const TableRow& each : table.rows) {
      text += each.cells.size() > 1
                  ? row(each.cells)
                  : fmt::format("| **{}** {}\n", markdown_text(each.cells.front()),
                                std::string(table.head.size(), '|'));
    }
    return text;
  }

  static std::string row(const std::vector<std::string>& cells) {
    std::string text = "|";
    for (const std::string& cell : cells) {
      text += " " + markdown_text(cell) + " |";
    }
    return text + "\n";
  }
};

std::string markdown_blocks(const Blocks& blocks) {
  std::string text;
  for (const Block& block : blocks) {
    text += "\n" + std::visit(MarkdownWriter{}, block);
  }
  return text;
}

std::string markdown_section(const Section& section) {
  const bool titled = !section.title.empty() && !section.blocks.empty();
  return (titled ? "\n## " + section.title + "\n" : "") + markdown_blocks(section.blocks);
}

std::string markdown_overview(const model::Report& report, const std::vector<Culprit>& culprits) {
  std::string text = "\n## Steps, largest first\n\n| Step | Change | Commit | Subject |\n";
  text += "|--:|---|---|---|\n";
  for (const Culprit& culprit : culprits) {
    const model::CommitId& id = culprit.largest().span.after;
    const auto link = culprit.largest().is_one_commit() ? link_to(report.setup, id) : std::nullopt;
    text += fmt::format(
        "| {} | {} | {} | {} |\n", culprit.number, markdown_text(verdict_on(report, culprit)),
        link ? fmt::format("[{}]({})", id.brief(), *link) : place_of(culprit.largest()),
        markdown_text(title_of(report, culprit)));
  }
  return text;
}

}  // namespace

std::string as_markdown(const model::Report& report) {
  std::string text =
      "# " + markdown_text(headline(report)) + "\n" + markdown_blocks(opening(report));
  const std::vector<Culprit> culprits = culprits_of(report);
  if (!culprits.empty()) {
    text += markdown_overview(report, culprits);
  }
  for (const Culprit& culprit : culprits) {
    Blocks blocks = account_of(report, culprit, lines_in_an_issue);
    blocks.emplace_back(Paragraph{"To measure it again:"});
    blocks.emplace_back(Verbatim{.lines = {reproduction_of(report, culprit)}});
    text += fmt::format("\n### {}. {}\n{}", culprit.number,
                        markdown_text(verdict_on(report, culprit)), markdown_blocks(blocks));
  }
  text += markdown_section(sums(report));
  for (const Section& section : closing(report)) {
    text += markdown_section(section);
  }
  return text;
}

std::string as_markdown(const model::Comparison& comparison) {
  std::string text = "# " + markdown_text(headline(comparison)) + "\n";
  for (const Section& section : sections_of(comparison)) {
    text += markdown_section(section);
  }
  return text;
}

}  // namespace culprit::report

#include "report/formats/text_layout.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <numeric>
#include <utility>

#include "support/text.h"

namespace culprit::report {
namespace {

/// Breaks at spaces, and inside a word only if that is longer than a line: then between the parts
/// of a path or a name, if it has any. At least one line.
std::vector<std::string> broken_into_lines(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines;
  do {
    // Quoted text must not come to stand at the margin, where it could pass for a trailer or a
    // patch.
    static const RE2 forgery(R"(^(?:[A-Z][\w-]*: |---|diff |@@))");
    const std::size_t indent =
        !lines.empty() && columns > 2 && RE2::PartialMatch({text.data(), text.size()}, forgery) ? 1
                                                                                                : 0;
    std::string_view line = fitting(text, columns - indent);
    if (line.size() < text.size() && text[line.size()] != ' ') {
      const std::size_t space = line.rfind(' ');
      if (space != std::string_view::npos && space > line.find_first_not_of(' ')) {
        line = line.substr(0, space);
      } else if (const std::size_t joint = line.find_last_of("/_");
                 joint != std::string_view::npos && 2 * joint > line.size()) {
        line = line.substr(0, joint + 1);
      }
    }
    lines.push_back(std::string(indent, ' ').append(line));
    text.remove_prefix(std::min(text.find_first_not_of(' ', line.size()), text.size()));
  } while (!text.empty());
  return lines;
}

std::string ended(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  return line + "\n";
}

std::string hanging(std::string_view line, std::string_view prefix) {
  std::string text;
  for (const std::string& part : broken_into_lines(line, mail_columns - prefix.size())) {
    text += ended((text.empty() ? std::string(prefix) : std::string(prefix.size(), ' ')) + part);
  }
  return text;
}

/// Whether a line of a commit message goes on with a sentence: it is no code, item or trailer.
bool continues_prose(std::string_view line) {
  const std::string_view word = line.substr(0, line.find(' '));
  return !word.empty() &&
         (std::isalpha(static_cast<unsigned char>(word.front())) != 0 || word.front() == '(') &&
         !word.ends_with(':');
}

/// Keeps the author's line breaks, but lets what a line of prose cannot hold run into the next.
std::string refilled(std::string_view message, const std::string& margin) {
  std::string text;
  std::string spilled;
  while (!message.empty()) {
    const std::string_view own = message.substr(0, message.find('\n'));
    message.remove_prefix(std::min(own.size() + 1, message.size()));
    std::vector<std::string> parts = broken_into_lines(
        std::exchange(spilled, "") + std::string(own), mail_columns - margin.size());
    if (parts.size() > 1 && !own.starts_with(' ') &&
        continues_prose(message.substr(0, message.find('\n')))) {
      spilled = parts.back() + " ";
      parts.pop_back();
    }
    for (const std::string& part : parts) {
      text += ended(margin + part);
    }
  }
  return text;
}

struct TextColumns {
  std::vector<std::size_t> widths;
  std::size_t gap = 2;
};

/// As wide as their cells. If the table is then too wide, the gaps give way, then text, then
/// figures.
TextColumns columns_for(const Table& table, std::size_t room) {
  std::vector<std::size_t> widths(table.head.size());
  const auto widen = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; cells.size() > 1 && i < cells.size(); ++i) {
      widths[i] = std::clamp(columns_of(support::one_line(cells[i])), widths[i], room);
    }
  };
  widen(table.head);
  for (const TableRow& row : table.rows) {
    widen(row.cells);
  }
  const auto width = [&] { return std::accumulate(widths.begin(), widths.end(), std::size_t{0}); };
  const std::size_t gap = width() + 2 * (widths.size() - 1) > room ? 1 : 2;
  room -= gap * (widths.size() - 1);
  // Names that no longer fit get lines of their own, so their column can give way altogether.
  const bool has_names = std::ranges::none_of(table.rows, [](const TableRow& row) {
    return row.cells.size() > 1 && row.cells[0].find(' ') != std::string::npos;
  });
  while (width() > room) {
    const auto slack = [&](std::size_t i) {
      return table.alignment[i] == 'l' && widths[i] > (i == 0 && has_names ? 8 : 16)
                 ? room + widths[i]
                 : widths[i];
    };
    std::size_t widest = 0;
    for (std::size_t i = 1; i < widths.size(); ++i) {
      widest = slack(i) > slack(widest) ? i : widest;
    }
    --widths[widest];
  }
  return {widths, gap};
}

struct TextWriter {
  std::string margin;

  /// Not underlined with dashes, which git takes for the start of a patch.
  std::string operator()(const Heading& heading) const {
    return wrapped(heading.text, margin) + margin + std::string(heading.text.size(), '~') + "\n";
  }

  std::string operator()(const Paragraph& paragraph) const {
    return wrapped(paragraph.text, margin);
  }

  std::string operator()(const Bullets& bullets) const {
    std::string text;
    for (const std::string& item : bullets.items) {
      text += wrapped(item, margin + "- ");
    }
    return text;
  }

  std::string operator()(const Fields& fields) const {
    std::size_t width = 0;
    for (const auto& [name, value] : fields.entries) {
      width = std::max(width, name.size() + 2);
    }
    std::string text;
    for (const auto& [name, value] : fields.entries) {
      text += wrapped(value, fmt::format("{}{:{}}", margin, name + ":", width));
    }
    return text;
  }

  /// Always indented, so that no line of it can pass for a trailer or for a patch.
  std::string operator()(const Quote& quote) const {
    std::string plain = support::printable(quote.text);
    if (quote.is_code) {
      return margin + "  " +
             boost::replace_all_copy(boost::trim_right_copy(plain), "\n", "\n  " + margin) + "\n";
    }
    std::ranges::replace(plain, '\t', ' ');
    return refilled(plain, margin + "  ");
  }

  std::string operator()(const Verbatim& verbatim) const {
    std::string text;
    for (const std::string& line : verbatim.lines) {
      text += (verbatim.kind == Verbatim::Kind::Command ? margin + "  " : "") +
              support::one_line(line) + "\n";
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    const TextColumns columns = columns_for(table, mail_columns - margin.size());
    std::string text = row(table.head, table.alignment, columns);
    for (const TableRow& each : table.rows) {
      text += each.cells.size() == 1 ? "\n" + wrapped(each.cells.front(), margin)
                                     : row(each.cells, table.alignment, columns);
    }
    return text;
  }

  std::string row(std::vector<std::string> cells, std::string_view alignment,
                  const TextColumns& columns) const {
    const std::vector<std::size_t>& widths = columns.widths;
    std::string text;
    // A name that is too long for its column gets a line of its own.
    if (cells[0].find(' ') == std::string::npos && columns_of(cells[0]) > widths[0]) {
      text = wrapped(std::exchange(cells[0], ""), margin);
    }
    std::vector<std::vector<std::string>> parts;
    std::size_t height = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      parts.push_back(broken_into_lines(support::one_line(cells[i]), widths[i]));
      height = std::max(height, parts.back().size());
    }
    for (std::size_t y = 0; y < height; ++y) {
      std::string line = margin;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        const std::string part = y < parts[i].size() ? parts[i][y] : "";
        line += alignment[i] == 'r' ? fmt::format("{:>{}}", part, widths[i])
                                    : fmt::format("{:<{}}", part, widths[i]);
        line.append(columns.gap, ' ');
      }
      text += ended(std::move(line));
    }
    return text;
  }
};

}  // namespace

std::string wrapped(std::string_view text, std::string_view prefix) {
  return hanging(support::one_line(text), prefix);
}

std::string text_heading(const std::string& title) {
  const std::string line = shortened(title, mail_columns);
  return fmt::format("\n\n{}\n{}\n", line, std::string(columns_of(line), '='));
}

std::string lay_out(const Blocks& blocks, std::size_t indent) {
  const TextWriter writer{std::string(indent, ' ')};
  std::string text;
  for (const Block& block : blocks) {
    text += (text.empty() ? "" : "\n") + std::visit(writer, block);
  }
  return text;
}

}  // namespace culprit::report

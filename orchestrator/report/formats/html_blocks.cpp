#include "report/formats/html_blocks.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "report/formats/markup.h"

namespace culprit::report {
namespace {

std::string html_bar(const Table& table, const TableRow& row) {
  std::string html;
  if (table.origin) {
    html += fmt::format(R"(<i class="origin" style="left:{:.2f}%"></i>)", 100 * *table.origin);
  }
  if (row.bar) {
    const Bar& bar = *row.bar;
    const std::string_view direction = bar.to < bar.from ? "bar falling" : "bar rising";
    html += fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%"></i>)",
                        bar.mark ? "whisker" : direction, 100 * std::min(bar.from, bar.to),
                        100 * std::abs(bar.to - bar.from));
    if (bar.mark && table.origin) {
      html += fmt::format(R"(<i class="bar reach" style="left:{:.2f}%;width:{:.2f}%"></i>)",
                          100 * std::min(*bar.mark, *table.origin),
                          100 * std::abs(*bar.mark - *table.origin));
      html += fmt::format(R"(<i class="mark" style="left:{:.2f}%"></i>)", 100 * *bar.mark);
    }
  }
  return R"(<td class="plot" aria-hidden="true"><div>)" + html + "</div></td>";
}

}  // namespace

void HtmlWriter::know(const model::CommitId& commit) { commits_.emplace(commit.brief(), commit); }

std::string HtmlWriter::prose(std::string_view untrusted) const {
  constexpr std::string_view digits = "0123456789abcdef";
  const std::string text = escaped(untrusted);
  std::string html;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::clamp(text.find_first_not_of(digits, at), at + 1, text.size());
    const std::string_view word = std::string_view(text).substr(at, end - at);
    const auto known = word.size() < 12 ? commits_.end() : commits_.find(word.substr(0, 12));
    if (known == commits_.end() || !known->second.hex().starts_with(word)) {
      html += word;
    } else if (const auto link = link_to(setup_, known->second)) {
      html +=
          fmt::format(R"(<a href="{}" rel="noreferrer"><code>{}</code></a>)", escaped(*link), word);
    } else {
      html += fmt::format("<code>{}</code>", word);
    }
    at = end;
  }
  return html;
}

std::string HtmlWriter::write(const Blocks& blocks) const {
  std::string html;
  for (const Block& block : blocks) {
    html += std::visit(*this, block) + "\n";
  }
  return html;
}

std::string HtmlWriter::write(const Section& section) const {
  return fmt::format("<section>{}<div class=\"card\">\n{}</div></section>\n",
                     section.title.empty() ? "" : "<h2>" + escaped(section.title) + "</h2>",
                     write(section.blocks));
}

std::string HtmlWriter::operator()(const Heading& heading) const {
  return "<h3>" + prose(heading.text) + "</h3>";
}

std::string HtmlWriter::operator()(const Paragraph& paragraph) const {
  return "<p>" + prose(paragraph.text) + "</p>";
}

std::string HtmlWriter::operator()(const Bullets& bullets) const {
  std::string html = "<ul>";
  for (const std::string& item : bullets.items) {
    html += "<li>" + prose(item) + "</li>";
  }
  return html + "</ul>";
}

std::string HtmlWriter::operator()(const Fields& fields) const {
  std::string html = "<dl>";
  for (const auto& [name, value] : fields.entries) {
    html += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(name), prose(value));
  }
  return html + "</dl>";
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): C++20 has no static operator().
std::string HtmlWriter::operator()(const Quote& quote) const {
  return (quote.is_code ? R"(<pre class="code" tabindex="0">)" : "<pre>") + escaped(quote.text) +
         "</pre>";
}

std::string HtmlWriter::operator()(const Verbatim& verbatim) const {
  std::string html;
  for (const std::string& line : verbatim.lines) {
    html += R"(<div class="verbatim"><code>)" + escaped(line) + "</code></div>";
  }
  return html;
}

std::string HtmlWriter::row(const Table& table, const TableRow& row, bool with_bars) const {
  if (row.cells.size() == 1) {
    return fmt::format(R"(<tr class="group"><th colspan="{}">{}</th></tr>)",
                       table.head.size() + (with_bars ? 1 : 0), escaped(row.cells.front()));
  }
  std::string html = fmt::format(R"(<tr class="{}">)", name_of(row.tone));
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    std::string cell = i == 0 && row.culprit != 0 ? fmt::format(R"(<a href="#step-{}">{}</a>)",
                                                                row.culprit, escaped(row.cells[i]))
                                                  : prose(row.cells[i]);
    if (cell.find('<') == std::string::npos) {  // A long name may break between its parts.
      static const RE2 joint("[_/[]");
      RE2::GlobalReplace(&cell, joint, R"(\0<wbr>)");
    }
    html += fmt::format(R"(<td class="{}" data-head="{}">{}</td>)", table.alignment[i],
                        escaped(table.head[i]), cell);
  }
  return html + (with_bars ? html_bar(table, row) : "") + "</tr>\n";
}

std::string HtmlWriter::operator()(const Table& table) const {
  const bool with_bars =
      std::ranges::any_of(table.rows, [](const TableRow& each) { return each.bar.has_value(); });
  std::string html = fmt::format(R"(<div class="scroll"><table class="{}"><thead><tr>)",
                                 table.head.size() > 3 ? "wide" : "narrow");
  for (std::size_t i = 0; i < table.head.size(); ++i) {
    html += fmt::format(R"(<th class="{}" scope="col">{}</th>)", table.alignment[i],
                        escaped(table.head[i]));
  }
  html += with_bars ? R"(<td class="plot"></td></tr></thead><tbody>)" : "</tr></thead><tbody>";
  for (const TableRow& each : table.rows) {
    html += row(table, each, with_bars);
  }
  return html + "</tbody></table></div>";
}

}  // namespace culprit::report

#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "report/narrative/words.h"

// What a report says, before it is laid out as text, Markdown or HTML. Every string is plain,
// untrusted text, which each format escapes in its own way.
namespace culprit::report {

/// Within a section.
struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Bullets {
  std::vector<std::string> items;
};

/// Named values, such as a commit's date and author.
struct Fields {
  std::vector<std::pair<std::string, std::string>> entries;
};

/// Text whose line breaks matter: a commit message, a compiler's complaint.
struct Quote {
  std::string text;
  bool is_code = false;  ///< Its lines are never wrapped.
};

/// Lines to be copied, which are never wrapped.
struct Verbatim {
  enum class Kind { Command, Trailer };
  Kind kind = Kind::Command;
  std::vector<std::string> lines;
};

/// A stretch of a table's scale, which runs from 0 to 1.
struct Bar {
  double from = 0;
  double to = 0;
  std::optional<double> mark;  ///< With one, the bar is an interval around this estimate.
};

struct TableRow {
  std::vector<std::string> cells;  ///< A single cell heads the rows below it.
  Tone tone = Tone::Neutral;
  std::optional<Bar> bar;   ///< Drawn by the formats that can; it adds nothing to the cells.
  std::size_t culprit = 0;  ///< The number of the step that it is about, if any.
};

struct Table {
  std::vector<std::string> head;
  std::string alignment;  ///< 'l' or 'r' for each column.
  std::vector<TableRow> rows;
  std::optional<double> origin;  ///< Where the bars' scale has its line of no change.
};

using Block = std::variant<Heading, Paragraph, Bullets, Fields, Quote, Verbatim, Table>;
using Blocks = std::vector<Block>;

struct Section {
  std::string title;
  Blocks blocks;
};

/// Turns bars and an origin that were given in any unit into shares of the scale that they span.
void fit_bars(Table& table);

/// Cuts `items` to `most`, and counts the rest in a last item.
std::vector<std::string> at_most(std::vector<std::string> items, std::size_t most);

}  // namespace culprit::report

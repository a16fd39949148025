#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/report.h"
#include "report/narrative/document.h"

namespace culprit::report {

/// Lays out blocks as HTML. The hashes of the commits that it was told of link to the forge.
class HtmlWriter {
 public:
  explicit HtmlWriter(const model::Setup& setup) : setup_(setup) {}

  void know(const model::CommitId& commit);

  std::string write(const Blocks& blocks) const;
  std::string write(const Section& section) const;

  std::string operator()(const Heading& heading) const;
  std::string operator()(const Paragraph& paragraph) const;
  std::string operator()(const Bullets& bullets) const;
  std::string operator()(const Fields& fields) const;
  std::string operator()(const Quote& quote) const;
  std::string operator()(const Verbatim& verbatim) const;
  std::string operator()(const Table& table) const;

 private:
  std::string prose(std::string_view untrusted) const;
  std::string row(const Table& table, const TableRow& row, bool with_bars) const;

  const model::Setup& setup_;
  std::map<std::string, model::CommitId, std::less<>> commits_;  ///< By brief hash.
};

}  // namespace culprit::report

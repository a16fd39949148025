#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

// Figures and phrases, spelt alike in every format. None of them is escaped.
namespace culprit::report {

/// Whether something is bad news. Formats show it in words or shapes as well as in colour.
enum class Tone { Neutral, Worse, Better, Open };

std::string_view name_of(Tone tone);
Tone tone_of(const model::Difference& difference);

std::string number(double value);                           ///< "4,245", "0.0123", "18.3M"
std::string quantity(double value, std::string_view unit);  ///< "4,245 s"
std::string signed_quantity(double value, std::string_view unit);
std::string share(double fraction);   ///< "99.8%"
std::string chance(double fraction);  ///< Like share(), but never rounded up to certainty.

/// "+38.0%", or a factor such as "1,000x" where a percentage would be hard to read.
std::string change(double fraction);
/// The change; from a zero, the difference in the metric's unit.
std::string size_of(const model::Difference& difference, std::string_view unit);
/// "+36.0% to +40.0%", or nothing.
std::string interval_of(const model::Difference& difference);
/// "sys +38.0% (+36.0% to +40.0%), from 5,000 s to 6,900 s"
std::string describe_change(const model::Metric& metric, const model::Difference& difference);

/// " (F3)", or nothing for a finding without an id.
std::string id_suffix(const std::string& id);

/// With each whole hash cut to twelve digits.
std::string with_brief_hashes(std::string text);

/// "a, b and c"
std::string listed(const std::vector<std::string>& items);
/// On one line, and cut to `columns` with "..." at its end.
std::string shortened(std::string_view text, std::size_t columns);
/// About `most` lines, and then how many more there are.
std::string first_lines(const std::string& text, std::size_t most);
/// What `text` takes up in a terminal.
std::size_t columns_of(std::string_view text);
/// The longest start of `text` that fits in `columns`, and at least one character.
std::string_view fitting(std::string_view text, std::size_t columns);

/// Null if the report does not have it.
const model::Commit* find_commit(const model::Report& report, const model::CommitId& id);
std::string subject_of(const model::Report& report, const model::CommitId& id);
/// 0123456789ab ("Subject")
std::string cite(const model::Commit& commit);
std::string cite(const model::Report& report, const model::CommitId& id);
/// "0123456789ab..ba9876543210"
std::string range_of(const model::CommitId& before, const model::CommitId& after);
/// The step's commit or, where that is one of several, their range.
std::string place_of(const model::Step& step);
/// The commit's page at the forge. Only ever http or https.
std::optional<std::string> link_to(const model::Setup& setup, const model::CommitId& id);

}  // namespace culprit::report

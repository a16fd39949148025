#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>
#include <set>
#include <sstream>

#include "report/formats/formats.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

/// As RFC 2047's encoded words, each short enough for a line and with whole characters.
std::string encoded_words(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::vector<std::string> words(1);
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (words.back().size() >= longest && (byte & 0xC0U) != 0x80U) {
      words.emplace_back();
    }
    words.back() +=
        byte < 0x80 && std::isalnum(byte) != 0 ? std::string(1, c) : fmt::format("={:02X}", byte);
  }
  return fmt::format("=?UTF-8?q?{}?=", fmt::join(words, "?=\n =?UTF-8?q?"));
}

std::string subject_header(std::string_view untrusted) {
  const std::string line = shortened(untrusted, 400);
  const bool is_plain = RE2::FullMatch(line, "[ -~]*") && line.find("=?") == std::string::npos;
  return "Subject: " + (is_plain ? line : encoded_words(line)) + "\n";
}

/// Each address once, and only if it is no more than an address.
class Recipients {
 public:
  void add(std::string_view header, const std::string& name, const std::string& address) {
    static const RE2 well_formed(R"(\w[\w.+-]{0,63}@[A-Za-z0-9][A-Za-z0-9.-]{0,200})");
    if (!RE2::FullMatch(address, well_formed) ||
        !seen_.insert(boost::to_lower_copy(address)).second) {
      return;
    }
    const std::string line = support::one_line(name);
    const std::string shown = RE2::FullMatch(line, "[A-Za-z0-9 -]*") ? line : encoded_words(line);
    const bool is_named =
        !line.empty() && shown.size() < 76 && shown.find('\n') == std::string::npos;
    (header == "To" ? to_ : cc_)
        .push_back(is_named ? fmt::format("{} <{}>", shown, address) : address);
  }

  void add_sign_offs(const std::string& message) {
    static const RE2 trailer(R"((?i:Signed-off-by|Co-developed-by): *([^<>]*?) *<([^<>]*)>\s*)");
    std::istringstream lines(message);
    std::string name;
    std::string address;
    for (std::string line; std::getline(lines, line);) {
      if (RE2::FullMatch(line, trailer, &name, &address)) {
        add("Cc", name, address);
      }
    }
  }

  std::string headers() const { return header("To", to_) + header("Cc", cc_); }

 private:
  static std::string header(std::string_view name, const std::vector<std::string>& people) {
    return people.empty() ? "" : fmt::format("{}: {}\n", name, fmt::join(people, ",\n "));
  }

  std::vector<std::string> to_;
  std::vector<std::string> cc_;
  std::set<std::string> seen_;
};

/// What the mail is about: the regressions that are still open, largest first.
struct Complaint {
  const model::Step* step = nullptr;
  std::string what;
};

std::vector<Complaint> complaints_in(const model::Report& report) {
  std::vector<Complaint> complaints;
  for (const model::FailedStretch& failure : report.failures) {
    if (failure.step && failure.reaches_new_end && failure.closed.empty()) {
      complaints.push_back({&*failure.step, "runs " + failed_how(failure)});
    }
  }
  for (const Culprit& culprit : culprits_of(report)) {
    const auto worse = std::ranges::find_if(culprit.steps, &model::Step::is_open_regression);
    if (worse != culprit.steps.end()) {
      const model::Span& span = (*worse)->span;
      complaints.push_back(
          {*worse,
           span.metric + " " + size_of(span.difference, metric_named(report, span.metric).unit)});
    }
  }
  return complaints;
}

/// Nobody is addressed for a commit that is only one of several candidates.
Recipients recipients_for(const model::Report& report, const std::vector<Complaint>& complaints) {
  std::vector<const model::Commit*> commits;
  for (const auto& [step, what] : complaints) {
    if (const model::Commit* commit = find_commit(report, step->span.after);
        commit != nullptr && step->is_one_commit()) {
      commits.push_back(commit);
    }
  }
  Recipients recipients;
  for (const model::Commit* commit : commits) {
    recipients.add("To", commit->author, commit->email);
  }
  for (const model::Commit* commit : commits) {
    recipients.add_sign_offs(commit->body);
  }
  for (const auto& [step, what] : complaints) {
    for (const std::string& list : step->lists) {
      recipients.add("Cc", "", list);
    }
  }
  return recipients;
}

std::string subject_for(const model::Report& report, const std::vector<Complaint>& complaints) {
  const auto& [step, what] = complaints.front();
  return fmt::format(
      "{} {}{}", what,
      step->is_one_commit() ? "since " + cite(report, step->span.after) : "in " + place_of(*step),
      complaints.size() > 1 ? ", and " + support::count_of(complaints.size() - 1, "more regression")
                            : "");
}

std::string message(const std::string& headers, std::string_view subject, const std::string& body) {
  return fmt::format(
      "{}{}MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: "
      "8bit\n\n{}",
      subject_header(subject), headers, body);
}

}  // namespace

std::string as_mail(const model::Report& report) {
  const std::vector<Complaint> complaints = complaints_in(report);
  std::string body = as_text(report);
  if (!report.setup.by_hand.empty()) {
    body += text_heading("To measure it without culprit") + "\n" +
            support::printable(report.setup.by_hand);
  }
  if (complaints.empty()) {
    return message("", headline(report), body);
  }
  Recipients recipients = recipients_for(report, complaints);
  std::string subject = subject_for(report, complaints);
  // From Documentation/admin-guide/reporting-regressions.rst.
  if (report.setup.system == "linux") {
    recipients.add("Cc", "", "regressions@lists.linux.dev");
    subject = "[REGRESSION] " + subject;
    body += fmt::format("\n#regzbot introduced: {}\n", place_of(*complaints.front().step));
  }
  return message(recipients.headers(), subject, body);
}

std::string as_mail(const model::Comparison& comparison) {
  return message("", headline(comparison), as_text(comparison));
}

}  // namespace culprit::report

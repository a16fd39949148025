#include "workloads/json_documents.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "workloads/re2_text.h"

namespace culprit::workloads {
namespace {

/// Copies one bracketed value, as far as it is made of JSON's tokens.
class DocumentScanner {
 public:
  DocumentScanner(std::string_view output, std::size_t start) : output_(output), at_(start) {}

  /// Whether the first bracket was closed.
  bool scan() {
    while (at_ < output_.size() && copy_token()) {
      if (depth_ == 0) {
        return true;
      }
    }
    return false;
  }

  const std::string& text() const { return text_; }
  std::size_t end() const { return at_; }

 private:
  bool copy_token() {
    const char first = output_[at_];
    if (first == '"') {
      return copy_string();
    }
    if (separators.find(first) == std::string_view::npos) {
      return copy_word();
    }
    depth_ += static_cast<int>(first == '{' || first == '[');
    depth_ -= static_cast<int>(first == '}' || first == ']');
    text_ += output_[at_++];
    return depth_ <= deepest;
  }

  bool copy_word() {
    static const RE2 valid(R"(true|false|null|-?(?:0|[1-9]\d{0,99})(?:\.\d+)?(?:[eE][-+]?\d\d?)?)");
    // What printf and its like make of a number, in the C libraries and languages in use.
    static const RE2 number(
        R"((?i)[-+]?(?:[qs]?nan[qs]?(?:\(\w*\))?|inf(?:inity)?|1\.#\w+|[\d.]+(?:e[-+]?\d+)?))");
    const std::string_view word = output_.substr(at_, output_.find_first_of(separators, at_) - at_);
    if (RE2::FullMatch(piece_of(word), valid)) {
      text_ += word;
    } else if (RE2::FullMatch(piece_of(word), number)) {
      text_.append("\"").append(word).append("\"");
    } else {
      return false;
    }
    at_ += word.size();
    return true;
  }

  bool copy_string() {
    const std::size_t start = at_++;
    while (at_ < output_.size() && output_[at_] != '\n') {
      const char c = output_[at_];
      at_ = std::min(output_.size(), at_ + (c == '\\' ? 2 : 1));
      if (c == '"') {
        text_ += output_.substr(start, at_ - start);
        return true;
      }
    }
    return false;
  }

  static constexpr std::string_view separators = "{}[],: \t\r\n";
  static constexpr int deepest = 200;
  std::string_view output_;
  std::size_t at_;
  int depth_ = 0;
  std::string text_;
};

}  // namespace

std::vector<nlohmann::json> json_documents_in(std::string_view output) {
  std::vector<nlohmann::json> documents;
  std::size_t at = 0;
  while ((at = output.find_first_not_of(" \t\r\n", at)) != std::string_view::npos) {
    if (output[at] == '{' || output[at] == '[') {
      DocumentScanner scanner(output, at);
      if (scanner.scan()) {
        auto document = nlohmann::json::parse(scanner.text(), nullptr, false);
        if (!document.is_discarded()) {
          documents.push_back(std::move(document));
        }
      }
      // Never back into a broken document: its inner parts are not documents.
      at = scanner.end();
    }
    at = output.find('\n', at);
  }
  return documents;
}

}  // namespace culprit::workloads

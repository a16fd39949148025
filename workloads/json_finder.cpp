#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <optional>
#include <stdexcept>

#include "workloads/failed_rows.h"
#include "workloads/finder.h"
#include "workloads/json_documents.h"

namespace culprit::workloads {
namespace {

using nlohmann::json;

/// A key or index; every element; or the elements whose `key` has the value `equals`.
struct PathStep {
  std::string key;
  bool every = false;
  std::optional<std::string> equals;
};

std::vector<PathStep> steps_of(const std::string& path) {
  static const RE2 every(R"(\.?\[\*?\]|\.\*)");
  static const RE2 quoted_key(R"re(\.?\[?"([^"]*)"\]?|\.?\['([^']*)'\])re");
  static const RE2 filter(R"re(\.?\[ *([^\]=]*[^\]= ]) *==? *["']?([^\]]*?)["']? *\])re");
  static const RE2 index_or_key(R"(\.?\[(-?\d+)\]|\.([^.\[\]"]+))");
  const std::string dotted = path.starts_with('$') ? path.substr(1) : path;
  const std::string whole = dotted.starts_with('.') ? dotted : "." + dotted;
  re2::StringPiece rest(whole);
  std::vector<PathStep> steps;
  while (!rest.empty()) {
    std::string first;
    std::string second;
    if (RE2::Consume(&rest, every)) {
      steps.push_back({.every = true});
    } else if (RE2::Consume(&rest, quoted_key, &first, &second) ||
               RE2::Consume(&rest, index_or_key, &first, &second)) {
      steps.push_back({.key = first + second});
    } else if (RE2::Consume(&rest, filter, &first, &second)) {
      steps.push_back({.key = first, .equals = second});
    } else {
      throw std::invalid_argument(fmt::format(
          R"(cannot read the path from "{}" on. Write it like jobs[0].read.iops or a["b.c"])",
          std::string(rest)));
    }
  }
  return steps;
}

std::string text_of(const json& value) {
  if (value.is_structured()) {
    return value.is_array() ? "an array" : "an object";
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

const json* child_of(const json& parent, const std::string& key) {
  static const RE2 whole_number(R"((-?\d{1,9}))");
  if (parent.is_object()) {
    return parent.contains(key) ? &parent[key] : nullptr;
  }
  long index = 0;
  if (!parent.is_array() || !RE2::FullMatch(key, whole_number, &index)) {
    return nullptr;
  }
  const auto size = static_cast<long>(parent.size());
  index += index < 0 ? size : 0;
  return index >= 0 && index < size ? &parent[static_cast<std::size_t>(index)] : nullptr;
}

struct Reached {
  const json* value = nullptr;  ///< Null in a failed row that lacks the rest of the path.
  const json* parent = nullptr;
  std::string failure;             ///< Of the outermost failed row that it lies in.
  std::string row;                 ///< The keys and names on the way here.
  std::vector<std::string> units;  ///< The fields on the way that name one.
};

/// `from`, with what its own fields say of all that lies below it.
Reached with_labels(Reached from) {
  static const RE2 names_unit("(?i)unit");
  static const RE2 names_row("(?i)(?:job|bench|test)?_?(?:name|benchmark|command|label|title)");
  for (auto item = from.value->begin(); from.value->is_object() && item != from.value->end();
       ++item) {
    if (item->is_string() && RE2::PartialMatch(item.key(), names_unit)) {
      from.units.push_back(text_of(*item));
    } else if (item->is_string() && RE2::FullMatch(item.key(), names_row)) {
      from.row += text_of(*item);
    }
  }
  return from;
}

void follow(const PathStep& step, const Reached& from, std::vector<Reached>& next) {
  if (from.value == nullptr) {
    next.push_back(from);
    return;
  }
  const json& value = *from.value;
  const auto passes = [&](const json& candidate) {
    const json* field = child_of(candidate, step.key);
    return step.every || (field != nullptr && text_of(*field) == step.equals);
  };
  if (step.equals && value.is_object()) {  // A second filter narrows the first.
    if (passes(value)) {
      next.push_back(from);
    }
    return;
  }
  // A path may ask for the error itself.
  const bool asks = step.key == "error" || step.key == "exit_codes";
  const std::string failure = from.failure.empty() && !asks ? failure_in(value) : from.failure;
  const std::size_t before = next.size();
  const Reached labels = with_labels(from);
  if ((step.every || step.equals) && value.is_structured()) {
    for (auto element = value.begin(); element != value.end(); ++element) {
      if (passes(*element)) {
        next.push_back({&*element, &value, failure,
                        labels.row + (value.is_object() ? element.key() : ""), labels.units});
      }
    }
  } else if (const json* child = child_of(value, step.key)) {
    next.push_back({child, &value, failure, labels.row, labels.units});
  }
  if (next.size() == before && !failure.empty()) {
    next.push_back({.failure = failure});
  }
}

std::string dead_end(const PathStep& step, const json& last) {
  std::vector<std::string> keys;
  if (last.is_object()) {
    for (auto item = last.begin(); item != last.end() && keys.size() < 20; ++item) {
      keys.push_back(item.key());
    }
  }
  const std::string there = keys.empty() ? text_of(last) : fmt::to_string(fmt::join(keys, ", "));
  return fmt::format(R"(the path finds no "{}" in {})", step.equals.value_or(step.key), there);
}

/// Some programs choose a unit for each result, and name it beside the figure.
Sighting sighting_at(const Reached& leaf, const std::string& key) {
  if (leaf.value == nullptr) {
    return {.failure = leaf.failure};
  }
  Sighting seen{
      .text = text_of(*leaf.value), .failure = leaf.failure, .row = leaf.row, .hints = leaf.units};
  seen.quote = fmt::format("{} {}: {} {}", leaf.row, key, seen.text, fmt::join(leaf.units, " "));
  const auto beside = [&](const std::string& name) {
    const json* unit = leaf.parent == nullptr ? nullptr : child_of(*leaf.parent, name);
    return unit == nullptr ? "" : text_of(*unit);
  };
  if (key.ends_with("_time") && !beside("time_unit").empty()) {  // Google Benchmark
    seen.text += " " + beside("time_unit");
  }
  seen.label_unit = beside(key + "Unit") + beside(key + "_unit");  // JMH's "scoreUnit"
  if (seen.label_unit.empty() && (key == "value" || key == "estimate")) {
    seen.label_unit = beside("unit");
  }
  return seen;
}

Sightings find_by_path(const std::vector<PathStep>& steps, std::string_view output) {
  const std::vector<json> documents = json_documents_in(output);
  if (documents.empty()) {
    return {{}, "the output holds no JSON"};
  }
  std::vector<Reached> reached;
  reached.reserve(documents.size());
  for (const json& document : documents) {
    reached.push_back({.value = &document});
  }
  for (const PathStep& step : steps) {
    std::vector<Reached> next;
    for (const Reached& from : reached) {
      follow(step, from, next);
    }
    if (next.empty()) {
      return {{}, dead_end(step, *reached.back().value)};
    }
    reached = std::move(next);
  }
  Sightings found;
  for (const Reached& leaf : reached) {
    found.all.push_back(sighting_at(leaf, steps.back().key));
  }
  return found;
}

}  // namespace

Finder json_finder(const std::string& path) {
  return [steps = steps_of(path)](std::string_view output) { return find_by_path(steps, output); };
}

}  // namespace culprit::workloads

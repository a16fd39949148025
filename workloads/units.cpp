#include "workloads/units.h"

#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <map>
#include <set>
#include <vector>

namespace culprit::workloads {
namespace {

/// One way to read a unit: `prefix` times `size` of `noun`. A plain count has no noun.
struct Meaning {
  std::string noun;
  double size = 1;
  double prefix = 1;
  bool known = true;
};

std::optional<double> prefix_factor(const std::string& prefix) {
  static const std::map<std::string, double> factors{
      {"f", 1e-15},     {"p", 1e-12},     {"n", 1e-9},       {"u", 1e-6},    {"\u00b5", 1e-6},
      {"\u03bc", 1e-6}, {"m", 1e-3},      {"k", 1e3},        {"K", 1e3},     {"M", 1e6},
      {"G", 1e9},       {"T", 1e12},      {"P", 1e15},       {"Ki", 0x1p10}, {"ki", 0x1p10},
      {"Mi", 0x1p20},   {"Gi", 0x1p30},   {"Ti", 0x1p40},    {"Pi", 0x1p50}, {"thousand", 1e3},
      {"million", 1e6}, {"billion", 1e9}, {"trillion", 1e12}};
  const auto found = factors.find(prefix);
  return found == factors.end() ? std::nullopt : std::optional(found->second);
}

/// Data has rules of its own: "mb" is never a thousandth, and the case of the "b" matters.
std::optional<Meaning> as_data(const std::string& word) {
  static const RE2 data("(?i)([kmgtpe]?)(i?) ?(b|bits?|bytes?)");
  std::string prefix;
  std::string binary;
  std::string noun;
  if (!RE2::FullMatch(word, data, &prefix, &binary, &noun)) {
    return std::nullopt;
  }
  const bool bits = noun == "b" || boost::to_lower_copy(noun).starts_with("bit");
  // iperf's "MBytes" are powers of 1024, though its "Mbits" are powers of 1000.
  const double base = !binary.empty() || noun == "Bytes" ? 1024 : 1000;
  const std::size_t power =
      prefix.empty() ? 0 : std::string_view("kmgtpe").find(boost::to_lower_copy(prefix)) + 1;
  return Meaning{"byte", bits ? 0.125 : 1, std::pow(base, static_cast<double>(power))};
}

Meaning as_count(const std::string& word, double prefix) {
  static const std::set<std::string> counted{
      "%",      "call", "char", "cycle", "elem", "flop", "fp",  "hash", "hz",
      "iop",    "ip",   "item", "iter",  "j",    "key",  "msg", "np",   "op",
      "packet", "pp",   "qp",   "req",   "row",  "rp",   "tp",  "w"};
  std::string noun = boost::to_lower_copy(boost::trim_copy(word));
  if (noun.size() > 1 && noun.ends_with('s')) {
    noun.pop_back();
  }
  noun = noun == "operation" ? "op" : noun;
  return {noun, 1, prefix, counted.contains(noun)};
}

/// Likeliest first. Only the unit that it is converted to tells a minute's "m" from a thousandth,
/// or the M of "Mkeys" from that of "Messages".
std::vector<Meaning> meanings_of(const std::string& word) {
  if (word.empty()) {
    return {Meaning{}};
  }
  if (const auto data = as_data(word)) {
    return {*data};
  }
  std::vector<Meaning> meanings;
  if (const auto seconds = seconds_in_one(word)) {
    meanings.push_back({"second", *seconds});
  }
  if (const auto factor = prefix_factor(word)) {
    // Alone, a small prefix is more often some other letter, as in csh's "0.45u".
    meanings.push_back({"", 1, *factor, *factor > 1});
  }
  meanings.push_back(as_count(word, 1));
  for (std::size_t size = 1; size < std::min(word.size(), sizeof "thousand "); ++size) {
    if (const auto factor = prefix_factor(word.substr(0, size))) {
      Meaning meaning = as_count(word.substr(size), *factor);
      meaning.known = meaning.known && *factor > 1;
      meanings.push_back(meaning);
    }
  }
  std::ranges::stable_partition(meanings, &Meaning::known);
  return meanings;
}

/// How many `to` one `from` is.
std::optional<double> factor_between(const std::string& from, const std::string& to) {
  const std::vector<Meaning> sources = meanings_of(from);
  const std::vector<Meaning> targets = meanings_of(to);
  for (const Meaning& source : sources) {
    const auto target = std::ranges::find(targets, source.noun, &Meaning::noun);
    if (target != targets.end()) {
      return source.size * source.prefix / (target->size * target->prefix);
    }
  }
  return std::nullopt;
}

/// Where one of the two is a prefix alone, and so takes the other's noun.
double factor_of_prefix(const std::string& from, const std::string& to) {
  const auto prefix_of = [](const std::string& word) {
    return prefix_factor(word).value_or(meanings_of(word).front().prefix);
  };
  return prefix_of(from) / prefix_of(to);
}

struct Rate {
  std::string above;
  std::string below;  ///< Empty if the unit is no rate.
};

Rate as_rate(std::string_view unit) {
  static const RE2 per_second("(?i)([kmgtp]?i?b)ps");
  static const RE2 ratio("(.*?) *(?:/| per ) *(.+)");
  const std::string text = boost::trim_copy(std::string(unit));
  Rate rate{.below = "s"};
  const bool has_slash = RE2::FullMatch(text, per_second, &rate.above) ||
                         RE2::FullMatch(text, ratio, &rate.above, &rate.below);
  return has_slash ? rate : Rate{.above = text};
}

std::optional<double> factor_between(const Rate& from, const Rate& to) {
  // Google Benchmark prints "900/s" and then "1.2k/s", whatever it counts.
  const auto lacks_noun = [](const Rate& unit) {
    return is_multiplier(unit.above) || (unit.above.empty() && !unit.below.empty());
  };
  const auto is_prefix_alone = [](const Rate& unit) {
    return unit.below.empty() && is_multiplier(unit.above);
  };
  auto above = factor_between(from.above, to.above);
  if (!above && (lacks_noun(from) || lacks_noun(to))) {
    above = factor_of_prefix(from.above, to.above);
  }
  const auto below =
      is_prefix_alone(from) || is_prefix_alone(to) ? 1 : factor_between(from.below, to.below);
  return above && below ? std::optional(*above / *below) : std::nullopt;
}

const RE2& doubtful_kilo() {
  static const RE2 pattern(R"(\b([kKMGTP]) ?(B|bytes?)(\b|ps))");
  return pattern;
}

}  // namespace

bool is_rate(std::string_view unit) {
  static const RE2 abbreviated("(?i)[kmg]?(?:(?:iop|flop|fp|pp|qp|rp|tp|ip)s|hz)");
  const Rate rate = as_rate(unit);
  return (seconds_in_one(rate.below) && !seconds_in_one(rate.above)) ||
         RE2::FullMatch(rate.above, abbreviated);
}

std::string kilo_in(const std::string& unit) {
  std::string prefix;
  return RE2::PartialMatch(unit, doubtful_kilo(), &prefix) ? boost::to_upper_copy(prefix) + "B"
                                                           : "";
}

std::string in_powers_of_two(std::string unit) {
  RE2::GlobalReplace(&unit, doubtful_kilo(), R"(\1i\2\3)");
  return unit;
}

std::optional<double> seconds_in_one(std::string_view unit) {
  static const std::map<std::string, double> seconds{{"fs", 1e-15},
                                                     {"ps", 1e-12},
                                                     {"psec", 1e-12},
                                                     {"picosecond", 1e-12},
                                                     {"ns", 1e-9},
                                                     {"nsec", 1e-9},
                                                     {"nanosecond", 1e-9},
                                                     {"us", 1e-6},
                                                     {"usec", 1e-6},
                                                     {"\u00b5s", 1e-6},
                                                     {"\u03bcs", 1e-6},
                                                     {"\u00b5sec", 1e-6},
                                                     {"\u03bcsec", 1e-6},
                                                     {"microsecond", 1e-6},
                                                     {"ms", 1e-3},
                                                     {"msec", 1e-3},
                                                     {"millisecond", 1e-3},
                                                     {"s", 1},
                                                     {"sec", 1},
                                                     {"second", 1},
                                                     {"m", 60},
                                                     {"min", 60},
                                                     {"minute", 60},
                                                     {"h", 3600},
                                                     {"hr", 3600},
                                                     {"hour", 3600},
                                                     {"d", 86400},
                                                     {"day", 86400}};
  std::string word = boost::to_lower_copy(std::string(unit));
  if (!seconds.contains(word) && word.size() > 2 && word.ends_with('s')) {
    word.pop_back();
  }
  const auto found = seconds.find(word);
  return found == seconds.end() || unit == "M" ? std::nullopt : std::optional(found->second);
}

bool is_known_unit(std::string_view unit) {
  const Rate rate = as_rate(unit);
  const auto known = [](const std::string& word) {
    return !word.empty() && meanings_of(word).front().known;
  };
  return known(rate.above) || known(rate.below);
}

bool is_multiplier(std::string_view unit) { return prefix_factor(std::string(unit)).has_value(); }

std::optional<double> convert(const Quantity& quantity, std::string_view unit) {
  if (quantity.unit == unit) {
    return quantity.value;
  }
  const auto factor = factor_between(as_rate(quantity.unit), as_rate(unit));
  const double value = quantity.value * factor.value_or(NAN);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> convert_count(const Quantity& quantity, std::string_view unit) {
  const Meaning meaning = meanings_of(quantity.unit).front();
  if (!meaning.known || std::set<std::string>{"", "%", "byte", "second"}.contains(meaning.noun)) {
    return std::nullopt;
  }
  return quantity.value * factor_of_prefix(quantity.unit, as_rate(unit).above);
}

}  // namespace culprit::workloads

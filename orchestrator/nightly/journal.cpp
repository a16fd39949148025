#include "nightly/journal.h"

#include <algorithm>

#include "state/json.h"

namespace culprit::run::nightly {

NLOHMANN_JSON_SERIALIZE_ENUM(Night::Outcome, {{Night::Outcome::Missed, "missed"},
                                              {Night::Outcome::Idle, "idle"},
                                              {Night::Outcome::Measured, "measured"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Finding::Kind, {{Finding::Kind::Step, "step"},
                                             {Finding::Kind::Creep, "creep"},
                                             {Finding::Kind::Failure, "failure"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Finding::State, {{Finding::State::Suspected, "suspected"},
                                              {Finding::State::Dismissed, "dismissed"},
                                              {Finding::State::Standing, "standing"},
                                              {Finding::State::Fixed, "fixed"},
                                              {Finding::State::Dropped, "dropped"},
                                              {Finding::State::Withdrawn, "withdrawn"},
                                              {Finding::State::Outgrown, "outgrown"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Course, start, old_end, tip, searched_until,
                                                settled, series)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Night, number, started_at, outcome, problem,
                                                alerted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(News, text, bad)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Acceptance, note, magnitude)

namespace {

constexpr auto course_topic = "nightly course";
constexpr auto night_topic = "nightly night";
constexpr auto finding_topic = "nightly finding";
constexpr auto acceptance_topic = "nightly acceptance";
constexpr auto news_topic = "nightly news";

/// Its rows' subjects count the pieces of news heard so far.
std::string topic_of(Audience audience) {
  return audience == Audience::Output ? "nightly news printed" : "nightly news sent";
}

std::size_t count_heard(const db::Store& store, Audience audience) {
  const auto marks = store.annotations(topic_of(audience));
  return marks.empty() ? 0 : std::stoul(marks.back().subject);
}

/// Calls `field` with the name and the place of each stored value.
template <typename SomeFinding, typename Field>
void for_stored_fields(SomeFinding& finding, Field field) {
  field("id", finding.id);
  field("kind", finding.kind);
  field("state", finding.state);
  field("failure", finding.failure);
  field("first_is_exact", finding.first_is_exact);
  field("subject", finding.subject);
  field("author", finding.author);
  field("series", finding.series);
  field("fixed_by", finding.fixed_by);
  field("announced_at", finding.announced_at);
  field("withdrawals", finding.withdrawals);
  auto& step = finding.step;
  field("step_kind", step.kind);
  field("confidence", step.confidence);
  field("merged_by", step.merged_by);
  field("candidates", step.candidates);
  field("runs_before", step.runs_before);
  field("runs_after", step.runs_after);
  field("config_changes", step.config_changes);
  field("metric", step.span.metric);
  field("before", step.span.before);
  field("after", step.span.after);
  field("commits", step.span.commits);
  field("side", step.span.side);
  auto& difference = step.span.difference;
  field("level_before", difference.before);
  field("level_after", difference.after);
  field("change", difference.change);
  field("regression", difference.regression);
}

/// JSON has no infinity, which a change from zero may be.
double storable(double value) { return std::clamp(value, -1e300, 1e300); }

nlohmann::json finding_to_json(const Finding& finding) {
  const model::Difference& difference = finding.span().difference;
  nlohmann::json json{{"magnitude", storable(difference.magnitude)}};
  for_stored_fields(finding, [&](const char* name, const auto& value) { json[name] = value; });
  if (difference.interval) {
    json["interval"] = {storable(difference.interval->low), storable(difference.interval->high)};
  }
  return json;
}

Finding finding_from_json(const nlohmann::json& json) {
  Finding finding;
  for_stored_fields(finding, [&](const char* name, auto& value) { json.at(name).get_to(value); });
  model::Difference& difference = finding.step.span.difference;
  difference.magnitude = json.at("magnitude");
  if (json.contains("interval")) {
    const auto [low, high] = json["interval"].get<std::pair<double, double>>();
    difference.interval = {low, high};
  }
  return finding;
}

/// The last row about each subject, in the order in which the subjects first appeared.
std::vector<nlohmann::json> latest_rows(const db::Store& store, const std::string& topic) {
  std::map<std::string, std::size_t> places;
  std::vector<std::string> details;
  for (db::AnnotationRow& row : store.annotations(topic)) {
    const std::size_t place = places.try_emplace(row.subject, places.size()).first->second;
    details.resize(places.size());
    details[place] = std::move(row.details);
  }
  std::vector<nlohmann::json> rows;
  rows.reserve(details.size());
  for (const std::string& text : details) {
    rows.push_back(nlohmann::json::parse(text));
  }
  return rows;
}

template <typename Value>
std::vector<Value> every_row(const db::Store& store, const std::string& topic) {
  std::vector<Value> values;
  for (const db::AnnotationRow& row : store.annotations(topic)) {
    values.push_back(nlohmann::json::parse(row.details).get<Value>());
  }
  return values;
}

}  // namespace

std::vector<Course> Journal::courses() const { return every_row<Course>(*store_, course_topic); }

std::vector<Night> Journal::nights() const {
  return nlohmann::json(latest_rows(*store_, night_topic)).get<std::vector<Night>>();
}

std::vector<Finding> Journal::findings() const {
  std::vector<Finding> all;
  std::ranges::transform(latest_rows(*store_, finding_topic), std::back_inserter(all),
                         finding_from_json);
  return all;
}

std::map<std::string, Acceptance> Journal::acceptances() const {
  std::map<std::string, Acceptance> all;
  for (const db::AnnotationRow& row : store_->annotations(acceptance_topic)) {
    if (const auto json = nlohmann::json::parse(row.details); json.is_null()) {
      all.erase(row.subject);
    } else {
      all[row.subject] = json.get<Acceptance>();
    }
  }
  return all;
}

void Journal::record(const Course& course) const {
  store_->annotate(course_topic, course.tip.hex(), json_text(course));
}

void Journal::record(const Night& night) const {
  store_->annotate(night_topic, std::to_string(night.number), json_text(night));
}

void Journal::record(const Finding& finding) const {
  store_->annotate(finding_topic, finding.id, json_text(finding_to_json(finding)));
}

void Journal::accept(const std::string& id, const std::optional<Acceptance>& acceptance) const {
  nlohmann::json json;
  if (acceptance) {
    json = Acceptance{acceptance->note, storable(acceptance->magnitude)};
  }
  store_->annotate(acceptance_topic, id, json_text(json));
}

void Journal::announce(const std::vector<News>& news) const {
  for (const News& piece : news) {
    store_->annotate(news_topic, "", json_text(piece));
  }
}

std::vector<News> Journal::unheard_by(Audience audience) const {
  // In this order, as `status` reads while a night adds to both.
  const auto heard = static_cast<std::ptrdiff_t>(count_heard(*store_, audience));
  std::vector<News> news = every_row<News>(*store_, news_topic);
  news.erase(news.begin(), news.begin() + heard);
  return news;
}

void Journal::mark_heard_by(Audience audience) const {
  const std::size_t all = store_->annotations(news_topic).size();
  if (all != count_heard(*store_, audience)) {
    store_->annotate(topic_of(audience), std::to_string(all), "{}");
  }
}

}  // namespace culprit::run::nightly

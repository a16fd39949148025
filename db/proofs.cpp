#include "db/proofs.h"

namespace culprit::db {
namespace {

const std::string of_step =
    " WHERE before_commit = ? AND after_commit = ? AND series IN (SELECT value FROM json_each(?))";

}  // namespace

void Proofs::add(const std::string& series, const Profile& profile) const {
  database_.change("INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?, ?)", step_, series, profile);
}

void Proofs::add(const std::string& series, const Verification& verification) const {
  database_.change("INSERT INTO verifications VALUES (NULL, ?, ?, ?, ?, ?, ?)", step_, series,
                   metric_, verification);
}

void Proofs::add_narrowing(const std::string& before_series, const std::string& series,
                           const std::string& outcome) const {
  database_.change("INSERT INTO narrowings VALUES (NULL, ?, ?, ?, ?, ?, ?)", step_, before_series,
                   series, metric_, outcome);
}

void Proofs::add_layout_check(const std::string& series, const std::string& outcome) const {
  database_.change("INSERT INTO layout_checks VALUES (NULL, ?, ?, ?, ?, ?)", step_, series, metric_,
                   outcome);
}

std::optional<Proofs::Profile> Proofs::profile(const std::string& series) const {
  return database_.first<Profile>(
      "SELECT method, functions, stacks FROM profiles" + of_step + " ORDER BY id DESC LIMIT 1",
      step_, series);
}

std::optional<std::string> Proofs::latest(const std::string& table,
                                          const std::string& series) const {
  return database_.first<std::string>(
      "SELECT outcome FROM " + table + of_step + " AND metric = ? ORDER BY id DESC LIMIT 1", step_,
      series, metric_);
}

std::vector<Proofs::Verification> Proofs::verifications(const std::string& series) const {
  return database_.all<Verification>(
      "SELECT base, outcome FROM verifications" + of_step + " AND metric = ? ORDER BY id", step_,
      series, metric_);
}

std::vector<Proofs::OfSettings> Proofs::narrowings_of_settings(const Store& store) {
  return store.database_.all<OfSettings>(
      "SELECT before_commit || before_series, after_commit || series, outcome, max(id) AS latest "
      "FROM narrowings WHERE before_commit = after_commit GROUP BY 1, 2, metric ORDER BY latest");
}

}  // namespace culprit::db

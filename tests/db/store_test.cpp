#include "db/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "db/schema.h"
#include "vm/host/files.h"

namespace culprit::db {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class StoreTest : public ::testing::Test {
 protected:
  static RunRow run_in(const Store& store, const std::string& outcome) {
    store.add_series("s", "{}");
    const Id search = store.take_up_search({.kind = "run", .identity = "a"});
    return {.attempt = {.probe_id = store.add_probe(search, "{}"),
                        .key = "s",
                        .commit = "'; DROP TABLE runs; --",
                        .outcome = outcome,
                        .seconds = 2},
            .out = std::string("a\0\xff", 3)};
  }

  Connection raw() const { return {file, Connection::Mode::ReadWrite}; }

  void expect_refused_untouched(const std::string& cause) const {
    const std::string before = vm::read_file(file);
    EXPECT_THAT([&] { Store{file}.id(); }, ThrowsMessage<Unusable>(HasSubstr(cause)));
    EXPECT_EQ(vm::read_file(file), before);
  }

  vm::TemporaryFolder folder;
  std::filesystem::path file = folder.path() / "culprit.db";
};

TEST_F(StoreTest, ImportingTwiceChangesNothingAndOutputStaysWhole) {
  const Store store(file);
  const RunRow run = run_in(store, outcome::ok);
  EXPECT_TRUE(store.add_run(run));
  EXPECT_FALSE(store.add_run(run));
  const auto stored = Store(file).runs_of_commit(run.attempt.commit);
  ASSERT_EQ(stored.size(), 1);
  EXPECT_EQ(stored[0].out, run.out);
  EXPECT_FALSE(stored[0].real);
  EXPECT_EQ(store.totals_of(1).runs, 1);
  EXPECT_EQ(store.totals_of(1).seconds, 2);
}

TEST_F(StoreTest, MeasurementsAreTheLatestReadingsOfGoodRuns) {
  const Store store(file);
  const Id good = store.add_run(run_in(store, outcome::ok)).value();
  const Id bad = store.add_run(run_in(store, "panic")).value();
  store.set_readings(bad, {{.metric = "sys", .value = 100}});
  store.set_readings(good, {{.metric = "sys", .value = 1}, {.metric = "user", .value = 10}});
  store.set_readings(good, {{.metric = "sys", .value = 3}, {.metric = "user"}});
  EXPECT_EQ(raw().integer("SELECT sum(value) FROM measurements"), 3);
}

TEST_F(StoreTest, TheLatestSearchIsTheOneTakenUpLast) {
  const Store store(file);
  const Id first = store.take_up_search({.kind = "run", .identity = "a"});
  store.take_up_search({.kind = "run", .identity = "b"});
  EXPECT_EQ(store.take_up_search({.kind = "run", .identity = "a", .details = "new"}), first);
  store.take_up_search({.kind = "doctor", .identity = "a"});
  EXPECT_EQ(store.latest_search({"run"})->details, "new");
  EXPECT_FALSE(store.latest_search({"nightly"}));
}

TEST_F(StoreTest, AnUncommittedTransactionLeavesNothing) {
  const Store store(file);
  {
    const Transaction transaction = store.transaction();
    store.annotate("topic", "subject", "{}");
  }
  EXPECT_TRUE(store.annotations("topic").empty());
}

TEST_F(StoreTest, RefusesAFileThatIsNoDatabase) {
  vm::write_file(file, std::string(5000, 'x'));
  expect_refused_untouched("is no database");
}

TEST_F(StoreTest, RefusesAnotherProgramsDatabase) {
  raw().execute("CREATE TABLE recipes (soup)");
  expect_refused_untouched("another program's");
}

TEST_F(StoreTest, RefusesANewerDatabase) {
  Store{file}.id();
  raw().execute("PRAGMA user_version = 99");
  expect_refused_untouched("newer culprit");
}

TEST_F(StoreTest, RefusesADamagedDatabase) {
  Store{file}.id();
  std::string bytes = vm::read_file(file);
  vm::write_file(file, bytes.replace(3 * 4096UL, 4096, 4096, '\x7f'));
  expect_refused_untouched("damaged");
}

TEST_F(StoreTest, MigratesWithABackupOrNotAtAll) {
  Store{file}.annotate("topic", "subject", "{}");
  auto steps = migrations();
  const auto current = static_cast<std::int64_t>(steps.size());
  steps.emplace_back("DELETE FROM annotations; this is not SQL");
  EXPECT_THROW(open_database(file, steps), Error);
  EXPECT_EQ(raw().integer("PRAGMA user_version"), current);

  steps.back() = "ALTER TABLE annotations ADD COLUMN extra INTEGER DEFAULT 7";
  EXPECT_EQ(open_database(file, steps).integer("SELECT sum(extra) FROM annotations"), 7);
  EXPECT_EQ(Store(file.string() + ".v" + std::to_string(current)).annotations("topic").size(), 1);
}

}  // namespace
}  // namespace culprit::db

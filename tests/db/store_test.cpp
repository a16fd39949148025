#include "db/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "db/schema.h"
#include "vm/host/files.h"

namespace culprit::db {
namespace {

using model::Outcome;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class StoreTest : public ::testing::Test {
 protected:
  static RunRow run_in(const Store& store, Outcome outcome) {
    store.add_series("s", "{}");
    const Id search = store.resume_search({.identity = "a"});
    return {.attempt = {.probe_id = store.add_probe(search, "{}"),
                        .key = "s",
                        .commit = "'; DROP TABLE runs; --",
                        .outcome = outcome,
                        .seconds = 2},
            .samples = {{.times = model::Times{1, 0, 0}, .out = "first"},
                        {.out = std::string("a\0\xff", 3)}}};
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
  const RunRow run = run_in(store, Outcome::Ok);
  EXPECT_TRUE(store.add_run(run));
  EXPECT_FALSE(store.add_run(run));
  const auto stored = Store(file).runs_of_commit(run.attempt.commit);
  ASSERT_EQ(stored.size(), 1);
  ASSERT_EQ(stored[0].samples.size(), 2U);
  EXPECT_EQ(stored[0].samples[0].times.value().real, 1);
  EXPECT_EQ(stored[0].samples[1].out, run.samples[1].out);
  EXPECT_FALSE(stored[0].samples[1].times);
  EXPECT_EQ(store.totals_of(1).runs, 1);
  EXPECT_EQ(store.totals_of(1).seconds, 2);
}

TEST_F(StoreTest, MeasurementsAreTheLatestReadingsOfGoodRuns) {
  const Store store(file);
  const Id good = store.add_run(run_in(store, Outcome::Ok)).value();
  const Id bad = store.add_run(run_in(store, Outcome::Panic)).value();
  store.set_readings({{bad, "sys", 100}, {good, "sys", 1}, {good, "user", 10}});
  store.set_readings({{good, "sys", 3}, {good, "user"}});
  EXPECT_EQ(raw().integer("SELECT sum(value) FROM measurements"), 3);
}

TEST_F(StoreTest, TheSearchThatWasWorkedOnLastComesFirst) {
  const Store store(file);
  const Id first = store.resume_search({.identity = "a"});
  store.add_probe(first, "{}");
  store.stop_search(first, true);
  store.resume_search({.identity = "b"});
  EXPECT_EQ(store.searches().back().cutoff.last_probe, 1);

  EXPECT_EQ(store.resume_search({.identity = "a", .details = "new"}), first);
  const SearchRow resumed = store.searches().front();
  EXPECT_EQ(resumed.details, "new");
  EXPECT_FALSE(resumed.finished);
  EXPECT_EQ(resumed.cutoff.last_probe, Cutoff().last_probe);
}

TEST_F(StoreTest, AReaderCannotWriteAndAPathIsNoUri) {
  const auto odd = folder.path() / "a?mode=memory#%41.db";
  Store{odd}.add_pause(7);
  const Store reader(odd, Access::Read);
  EXPECT_TRUE(std::filesystem::exists(odd));
  EXPECT_THAT(reader.pauses(), ::testing::ElementsAre(7));
  EXPECT_THROW(reader.add_pause(8), Error);
}

TEST_F(StoreTest, AnUncommittedTransactionLeavesNothing) {
  const Store store(file);
  {
    const Transaction transaction = store.transaction();
    store.add_pause(1);
  }
  EXPECT_TRUE(store.pauses().empty());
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
  Store{file}.add_pause(1);
  auto steps = migrations();
  const auto current = static_cast<std::int64_t>(steps.size());
  steps.emplace_back("DELETE FROM pauses; this is not SQL");
  EXPECT_THROW(open_database(file, Access::Write, steps), Error);
  EXPECT_EQ(raw().integer("PRAGMA user_version"), current);

  steps.back() = "ALTER TABLE pauses ADD COLUMN extra INTEGER DEFAULT 7";
  EXPECT_EQ(open_database(file, Access::Write, steps).integer("SELECT sum(extra) FROM pauses"), 7);
  EXPECT_EQ(Store(file.string() + ".v" + std::to_string(current)).pauses().size(), 1);
}

}  // namespace
}  // namespace culprit::db

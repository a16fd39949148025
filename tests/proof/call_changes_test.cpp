#include "proof/explain/call_changes.h"

#include <gmock/gmock.h>

#include "bisect/counters.h"

namespace culprit::proof {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

/// A fault and a read each clear pages, by way of alloc().
machine::CallTree tree_with(std::uint64_t by_fault, std::uint64_t by_read, std::uint64_t in_read) {
  return {.functions = {{"[kernel]"},
                        {"fault", "mm.c", true},
                        {"read", "fs.c", true},
                        {"alloc", "page.c", true},
                        {"clear", "page.c", true}},
          .calls = {{{}, 0, 0},
                    {0, 1, 400},
                    {0, 2, in_read},
                    {1, 3, 0},
                    {2, 3, 0},
                    {3, 4, by_fault},
                    {4, 4, by_read}}};
}

TEST(CallChanges, NameTheFunctionItsShareAndTheCallsUnderWhichItGained) {
  const CallChanges found =
      compare_calls(tree_with(100, 300, 200), tree_with(400, 300, 300), {"page.c"}, true);
  ASSERT_EQ(found.functions.size(), 2U);
  const model::FunctionTime& first = found.functions[0];
  EXPECT_EQ(first.name, "clear");
  EXPECT_TRUE(first.touched);
  EXPECT_DOUBLE_EQ(first.after - first.before, 0.3);
  EXPECT_DOUBLE_EQ(first.share.value(), 0.75);
  EXPECT_DOUBLE_EQ(found.functions[1].share.value(), 0.25);
  EXPECT_THAT(first.callers, ElementsAre("alloc", "fault", "[kernel]"));
  EXPECT_DOUBLE_EQ(found.stacks.at(0).after, 1.4);
  EXPECT_FALSE(found.offset);
}

TEST(CallChanges, OfAnImprovementListWhatWentAway) {
  const CallChanges found =
      compare_calls(tree_with(100, 300, 200), tree_with(100, 0, 200), {}, false);
  EXPECT_DOUBLE_EQ(found.functions.at(0).share.value(), 1);
  EXPECT_THAT(found.functions[0].callers, ElementsAre("alloc", "read", "[kernel]"));
}

TEST(CallChanges, InAFixedTimeAreSharesOfWhatMovedWithTheStep) {
  const CallChanges found =
      compare_calls(tree_with(100, 300, 200), tree_with(250, 300, 50), {}, true);
  EXPECT_TRUE(found.offset);
  EXPECT_DOUBLE_EQ(found.functions.at(0).share.value(), 1);
}

TEST(Counters, AreListedOnlyWhereTheyMovedFarBeyondTheirScatter) {
  const auto run = [](double faults, double switches, double forks) {
    return std::map<std::string, double>{
        {"pgfault", faults}, {"ctxt", switches}, {"processes", forks}, {"intr", 9000 + forks}};
  };
  const bisect::CountedRuns end{run(1000, 100, 2), run(1010, 400, 2), run(990, 250, 2),
                                run(1000, 300, 2)};
  const bisect::CountedRuns before{run(1000, 100, 2)};
  bisect::CountedRuns after{run(1500, 600, 12)};
  after[0]["compact_stall"] = 80;
  EXPECT_THAT(bisect::moved_counters(before, after, {end}),
              ElementsAre(Field(&model::CounterChange::name, "compact_stall"),
                          Field(&model::CounterChange::after, 1500)));
  EXPECT_THAT(bisect::moved_counters(before, after, {}), IsEmpty()) << "no scatter is known";
  EXPECT_THAT(bisect::moved_counters({}, after, {end}), IsEmpty());
}

}  // namespace
}  // namespace culprit::proof

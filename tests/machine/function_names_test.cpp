#include <gmock/gmock.h>

#include "machine/host/callgrind.h"
#include "machine/perf.h"

namespace culprit::machine {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

TEST(FunctionNames, StayTheSameFromVersionToVersion) {
  EXPECT_EQ(plain_name("fmt::v10::detail::iterator_buffer<std::back_insert_iterator<std::__cxx11::"
                       "basic_string<char> >, char>::grow(unsigned long)"),
            "fmt::detail::iterator_buffer::grow");
  EXPECT_EQ(
      plain_name("unsigned long (anonymous namespace)::count<int>(int const*) [clone .isra.0]"),
      "count");
  EXPECT_EQ(plain_name("std::string fmt::v9::vformat[abi:cxx11](fmt::v9::format_args)"),
            "fmt::vformat");
  EXPECT_EQ(plain_name("handle_fault.part.0"), "handle_fault");
}

TEST(FunctionNames, AreFollowedThroughARename) {
  EXPECT_THAT(renames_between({{.name = "kmem_cache_alloc", .own = 100},
                               {.name = "gone", .own = 50},
                               {.name = "stays", .own = 9}},
                              {{.name = "kmem_cache_alloc_noprof", .own = 104},
                               {.name = "new", .own = 70},
                               {.name = "stays", .own = 9}}),
              ElementsAre(Pair("kmem_cache_alloc", "kmem_cache_alloc_noprof")));
}

TEST(Callgrind, ACalleesCostIsNotItsCallersOwn) {
  CallTree calls;
  add_callgrind_counts(
      "ob=/out/bench\nfl=/src/a.c\nfn=main\n3 10\ncfn=work'main\ncalls=1 7\n4 500\n5 "
      "2\n\nfn=work'main\n7 500\n",
      calls);
  const model::FunctionCosts costs = calls.costs();
  const auto main = std::ranges::find(costs, "main", &model::FunctionCost::name);
  ASSERT_NE(main, costs.end());
  EXPECT_EQ(main->own, 12);
  EXPECT_EQ(main->whole, 512);
  EXPECT_EQ(main->file, "a.c");
}

TEST(Perf, GivesEachFunctionsStacks) {
  Profile profile;
  add_perf_report(
      "  30 \tbench \t[.] work\n20 0x7f01\tmain\twork\n10 main\tagain\twork\n   2\tlibc.so.6\t[.] "
      "0x00000000000271ca\n",
      profile);
  EXPECT_EQ(profile.functions["work"].samples, 30U);
  EXPECT_EQ(profile.functions["[no symbol] libc.so.6"].samples, 2U);
  EXPECT_THAT(profile.stacks, ElementsAre(Pair("main;again;work", 10), Pair("main;work", 20)));
}

}  // namespace
}  // namespace culprit::machine

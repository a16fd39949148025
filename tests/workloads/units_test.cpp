#include "workloads/units.h"

#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

namespace culprit::workloads {
namespace {

TEST(Units, ReadsNumbersAsTheyArePrinted) {
  for (const auto& [text, value] :
       std::vector<std::pair<std::string, double>>{{"-1.5e3", -1500},
                                                   {"+.5", 0.5},
                                                   {"1,234,567", 1234567},
                                                   {"1,234.5", 1234.5},
                                                   {"1.234,5", 1234.5},
                                                   {"0,250", 0.25},
                                                   {"1'000", 1000},
                                                   {"1_000", 1000},
                                                   {" 7 ", 7}}) {
    EXPECT_EQ(parse_number(text), value) << text;
  }
  for (const char* text : {"", "nan", "inf", "1e999", "0x10", "1.2.3", "1,234", "1 2", "-"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Units, ConvertsWithinADimension) {
  for (const auto& [from, to, factor] :
       std::vector<std::tuple<std::string, std::string, double>>{{"ms", "s", 1e-3},
                                                                 {"\u00b5s", "ns", 1e3},
                                                                 {"hours", "min", 60},
                                                                 {"MiB", "bytes", 1048576},
                                                                 {"MB", "kB", 1000},
                                                                 {"MB/s", "Mbit/s", 8},
                                                                 {"Mb/s", "Mbps", 1},
                                                                 {"Gbits/sec", "Mbit/s", 1000},
                                                                 {"MBytes", "KiB", 1024},
                                                                 {"kops/s", "ops per second", 1000},
                                                                 {"us/op", "ns/op", 1000},
                                                                 {"GHz", "MHz", 1000}}) {
    EXPECT_DOUBLE_EQ(convert({1, from}, to).value_or(0), factor) << from << " to " << to;
  }
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {"s", "MB"}, {"MB", "MB/s"}, {"ops/s", "s/op"}, {"%", "s"}, {"", "ms"}}) {
    EXPECT_EQ(convert({1, from}, to), std::nullopt) << from << " to " << to;
  }
}

}  // namespace
}  // namespace culprit::workloads

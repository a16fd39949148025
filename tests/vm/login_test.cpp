#include "vm/qemu/login.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <utility>

namespace culprit::vm {
namespace {

using Time = Login::Time;

/// A getty, login and shell, with the bad habits of real ones.
struct SimulatedConsole {
  enum class Asks { Nothing, Name, Password, Command };

  std::string password;
  std::string prompt = "# ";
  Time slowness{0};    ///< Before each prompt. What is typed meanwhile is thrown away.
  double chatter = 0;  ///< The chance of a kernel message after each byte.
  int lines_to_lose = 0;
  Asks asks = Asks::Nothing;
  Asks will_ask = Asks::Name;
  Time asks_at{0};
  std::string line;
  std::string output;
  bool right_name = false;
  bool launched = false;
  std::mt19937 random;

  void print(std::string_view text) {
    for (const char letter : text) {
      output += letter;
      output += std::bernoulli_distribution(chatter)(random) ? "[ 1.0] link is up\n" : "";
    }
  }

  void tick(Time now) {
    if (asks == Asks::Nothing && now >= asks_at + slowness) {
      asks = will_ask;
      line.clear();
      const std::string question = asks == Asks::Name ? "\nhost login: " : "Password:";
      print(asks == Asks::Command ? prompt : question);
    }
  }

  Asks after_line() {
    if (asks == Asks::Command) {
      launched |= line == "launch" && lines_to_lose-- <= 0;
      return Asks::Command;
    }
    if (asks == Asks::Name) {
      right_name = line == "root";
      if (line.empty() || !right_name || !password.empty()) {
        return line.empty() ? Asks::Name : Asks::Password;
      }
    } else if (!right_name || line != password) {
      print("Login incorrect\n");
      return Asks::Name;
    }
    print("Last login: Mon Jan 1 on ttyS0\n");
    return Asks::Command;
  }

  void type(std::string_view keys, Time now) {
    for (const char key : keys) {
      if (asks != Asks::Password) {
        print(key == '\r' ? "\n" : std::string(1, key));
      }
      if (key != '\r') {
        line += key;
      } else if (asks != Asks::Nothing) {
        will_ask = after_line();
        asks = Asks::Nothing;
        asks_at = now;
      }
    }
  }
};

std::string attempt_login(SimulatedConsole console, const std::string& password) {
  Login login("root", password, "launch");
  for (Time now{0}; now < std::chrono::minutes(5); now += Time(50)) {
    console.tick(now);
    console.type(login.respond(std::exchange(console.output, {}), now), now);
    if (console.launched || login.refused()) {
      return console.launched ? "launched" : "refused";
    }
  }
  return "stuck";
}

TEST(Login, SurvivesSlownessChatterAndLostInputInAnyMix) {
  std::mt19937 random(1);
  const auto one_of = [&](auto... choices) {
    return std::array{choices...}.at(random() % sizeof...(choices));
  };
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const SimulatedConsole console{.password = one_of("", "secret"),
                                   .prompt = one_of("# ", "root@host:~$ ", "host% ", "[~]>"),
                                   .slowness = Time(one_of(0, 500, 2900, 3000, 7000)),
                                   .chatter = one_of(0.0, 0.01, 0.03),
                                   .lines_to_lose = one_of(0, 1, 2),
                                   .random = std::mt19937(seed)};
    EXPECT_EQ(attempt_login(console, console.password), "launched")
        << seed << " '" << console.password << "' '" << console.prompt << "' "
        << console.slowness.count() << " " << console.chatter << " " << console.lines_to_lose;
  }
}

TEST(Login, UsesAShellThatNeedsNone) {
  EXPECT_EQ(attempt_login({.will_ask = SimulatedConsole::Asks::Command}, ""), "launched");
}

TEST(Login, GivesUpOnAWrongPassword) {
  EXPECT_EQ(attempt_login({.password = "secret"}, "guess"), "refused");
}

TEST(Login, InterruptsAShellThatWaitsForTheRestOfALine) {
  Login login("root", "", "launch");
  EXPECT_EQ(login.respond("login: ", Time(0)), "root\r");
  EXPECT_EQ(login.respond("# ", Time(10)), "launch\r");
  EXPECT_EQ(login.respond("unch\n> ", Time(20)), "");
  EXPECT_EQ(login.respond("", Time(4000)), "\r");
  EXPECT_EQ(login.respond("\n> ", Time(4010)), "");
  EXPECT_EQ(login.respond("", Time(4500)), "\003");
  EXPECT_EQ(login.respond("^C\n# ", Time(4510)), "launch\r");
}

}  // namespace
}  // namespace culprit::vm

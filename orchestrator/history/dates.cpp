#include "history/dates.h"

#include <re2/re2.h>

#include <chrono>

#include "model/errors.h"

namespace culprit::history {

std::optional<std::int64_t> parse_date(const std::string& text) {
  static const RE2 shape(R"((?i)(\d{4})[-./](\d\d?)[-./](\d\d?))"
                         R"((?:[ T._](\d\d?)[:.](\d\d)(?:[:.](\d\d))?)?)"
                         R"((?: ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)))?)");
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  std::string hour;
  std::string minute;
  std::string second;
  std::string sign;
  std::string zone_hours;
  std::string zone_minutes;
  if (!RE2::FullMatch(text, shape, &year, &month, &day, &hour, &minute, &second, &sign, &zone_hours,
                      &zone_minutes)) {
    return std::nullopt;
  }
  if (hour.empty()) {
    hour = "23";
    minute = "59";
    second = "59";
  }
  const auto number = [](const std::string& digits) { return std::stoll("0" + digits); };
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  if (!date.ok() || number(hour) > 23 || number(minute) > 59 || number(second) > 60) {
    throw model::InputError("there is no such date as " + text +
                            "; write YEAR-MONTH-DAY, such as 2018-04-04 or 2018-04-04T12:59:49");
  }
  const std::int64_t offset = (number(zone_hours) * 60 + number(zone_minutes)) * 60;
  const std::chrono::seconds midnight = std::chrono::sys_days(date).time_since_epoch();
  return midnight.count() + (number(hour) * 60 + number(minute)) * 60 + number(second) +
         (sign == "-" ? offset : -offset);
}

}  // namespace culprit::history

#include "base/calendar.h"

#include <chrono>

#include "base/text.h"

namespace warptrace {
namespace {

std::string digits(Time number, std::size_t count) {
  const std::string text = concat(number);
  return std::string(count - std::min(count, text.size()), '0') + text;
}

}  // namespace

std::optional<Time> midnight_of(int year, int month, int day) {
  if (year < 1990 || year > 2090 || month < 1 || month > 12 || day < 1 || day > 31)
    return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

std::string format_date_and_time(Time since_1970) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(
      std::chrono::sys_time<std::chrono::nanoseconds>(std::chrono::nanoseconds(since_1970))));
  return concat(int{date.year()}, "-", digits(unsigned{date.month()}, 2), "-",
                digits(unsigned{date.day()}, 2), "T", format_time_of_day(since_1970));
}

std::string format_time_of_day(Time since_a_midnight) {
  const Time milliseconds = (since_a_midnight % kDay + kDay) % kDay / kMillisecond;
  const Time seconds = milliseconds / 1000;
  return concat(digits(seconds / 3600, 2), ":", digits(seconds / 60 % 60, 2), ":",
                digits(seconds % 60, 2), ".", digits(milliseconds % 1000, 3));
}

}  // namespace warptrace

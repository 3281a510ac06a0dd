#pragma once

#include <optional>
#include <string>

#include "base/nanoseconds.h"

namespace warptrace {

constexpr Time kDay = Time{24} * 3600 * kSecond;

// That day's midnight, since 1970. Nothing if there is no such day between 1990 and 2090.
std::optional<Time> midnight_of(int year, int month, int day);

// In ISO 8601, to the millisecond and without a zone.
std::string format_date_and_time(Time since_1970);
std::string format_time_of_day(Time since_a_midnight);

}  // namespace warptrace

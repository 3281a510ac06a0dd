#include "base/units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace warptrace {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};

constexpr Time kMinute = 60 * kSecond;

std::string fixed(double value, int decimals) {
  std::array<char, 64> buffer{};
  const auto result = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                    std::chars_format::fixed, decimals);
  return {buffer.data(), result.ptr};
}

// Three significant digits in the first unit that keeps the number under 1000.
std::string scaled(double value, std::span<const Unit> units) {
  const auto in = [value](const Unit& unit) { return value / static_cast<double>(unit.size); };
  const Unit& unit = *std::find_if(units.begin(), units.end() - 1,
                                   [&](const Unit& u) { return std::abs(in(u)) < 999.5; });
  const double size = std::abs(in(unit));
  const int decimals = unit.size == 1 ? 0 : int{size < 99.95} + int{size < 9.995};
  return concat(fixed(in(unit), decimals), " ", unit.name);
}

std::optional<Time> read_duration(std::string_view text) {
  constexpr Unit kUnits[] = {{"ns", 1},
                             {"us", kMicrosecond},
                             {"\xC2\xB5s", kMicrosecond},
                             {"ms", kMillisecond},
                             {"s", kSecond},
                             {"m", kMinute},
                             {"min", kMinute},
                             {"h", 60 * kMinute}};
  if (text == "0") return 0;
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto* unit = std::ranges::find(kUnits, trim(text.substr(number.size())), &Unit::name);
  if (unit == std::end(kUnits) || number.empty() || number == "." ||
      std::ranges::count(number, '.') > 1) {
    return std::nullopt;
  }
  const std::string_view whole = number.substr(0, number.find('.'));
  const std::optional<Time> count = whole.empty() ? 0 : parse_number<Time>(whole);
  if (!count || *count >= kForever / unit->size) return std::nullopt;

  Time total = *count * unit->size;
  Time place = unit->size;
  for (const char digit : number.substr(std::min(whole.size() + 1, number.size()))) {
    place /= 10;
    total += (digit - '0') * place;
  }
  return total;
}

}  // namespace

Time parse_duration(std::string_view text) {
  if (const std::optional<Time> duration = read_duration(trim(text))) return *duration;
  throw Error(concat("'", text, "' is not a time"),
              "Give a number and a unit, such as 250us, 100ms, 1.5s or 5m.");
}

std::string format_duration(Time duration) {
  constexpr Unit kUnits[] = {{"ns", 1},      {"us", kMicrosecond}, {"ms", kMillisecond},
                             {"s", kSecond}, {"min", kMinute},     {"h", 60 * kMinute}};
  return scaled(static_cast<double>(duration), kUnits);
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr Unit kUnits[] = {
      {"B", 1}, {"KiB", 1LL << 10}, {"MiB", 1LL << 20}, {"GiB", 1LL << 30}, {"TiB", 1LL << 40}};
  return scaled(static_cast<double>(bytes), kUnits);
}

std::string format_bandwidth(double bytes_per_second) {
  constexpr Unit kUnits[] = {{"B/s", 1},
                             {"kB/s", 1000},
                             {"MB/s", 1'000'000},
                             {"GB/s", 1'000'000'000},
                             {"TB/s", 1'000'000'000'000}};
  return scaled(bytes_per_second, kUnits);
}

std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string format_share(Time part, Time whole) {
  if (whole <= 0) return "-";
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  // Rounding must not turn "a little" into "none", or "nearly all" into "all".
  if (part > 0 && percent < 0.05) return "<0.1%";
  if (part < whole && percent >= 99.95) return ">99.9%";
  return fixed(percent, part == whole || part == 0 ? 0 : 1) + "%";
}

std::string count_of(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return concat("1 ", noun);
  return concat(format_count(count), " ", plural.empty() ? concat(noun, "s") : concat(plural));
}

}  // namespace warptrace

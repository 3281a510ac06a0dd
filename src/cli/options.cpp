#include "cli/options.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

void Options::text(const std::string& names, const std::string& value_name, std::string& value,
                   const std::string& help) {
  const auto take = [&value](const std::string& given) {
    if (given.empty()) throw Error("the value is empty");
    value = given;
  };
  option(names, value_name, take, help);
}

void Options::time(const std::string& names, Time& value, const std::string& help) {
  option(
      names, "TIME", [&value](const std::string& given) { value = parse_duration(given); }, help);
}

void Options::number(const std::string& names, std::uint32_t& value, std::uint32_t least,
                     const std::string& help) {
  const auto take = [&value, least](const std::string& given) {
    const auto number = parse_number<std::uint32_t>(given);
    if (!number || *number < least)
      throw Error(concat("'", given, "' is not a whole number of ", least, " or more"));
    value = *number;
  };
  option(names, "N", take, help);
}

void Options::choice(const std::string& names, const std::vector<std::string>& words,
                     const std::function<void(std::size_t)>& take, const std::string& help) {
  const auto take_word = [words, take](const std::string& given) {
    const auto found = std::ranges::find(words, given);
    if (found == words.end())
      throw Error(concat("'", given, "' is not one of ", join(words, ", ")));
    take(static_cast<std::size_t>(found - words.begin()));
  };
  constexpr std::size_t kMaxValueNameLength = 50;  // it cannot be wrapped
  if (const std::string all = join(words, "|"); all.size() <= kMaxValueNameLength) {
    option(names, all, take_word, help);
  } else {
    option(names, "NAME", take_word, concat(help, ": ", join(words, ", ")));
  }
}

}  // namespace warptrace

#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace warptrace {

// The decoded part of a URL behind the "?".
class Query {
 public:
  explicit Query(std::string_view encoded = {});

  // "" if it is not there.
  std::string_view operator[](std::string_view key) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace warptrace

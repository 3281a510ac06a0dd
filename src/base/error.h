#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace warptrace {

// A failure that the user should read: what went wrong and, where we know it, what to do.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::string fix = {})
      : std::runtime_error(cause), fix_(std::move(fix)) {}

  const std::string& fix() const { return fix_; }
  std::string with_fix() const { return fix_.empty() ? what() : what() + (". " + fix_); }

 private:
  std::string fix_;
};

}  // namespace warptrace

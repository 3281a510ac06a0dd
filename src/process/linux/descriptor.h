#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/nanoseconds.h"

namespace warptrace {

// An open file descriptor that children do not inherit, and that is none of the standard three.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes what a call that opens one has just returned. Throws Error if that failed.
  explicit Descriptor(int opened);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

// Whether it became ready for poll's `events`, or failed, in time.
bool is_ready(int descriptor, short events, Time timeout);

// One read of what is there. "" at the end, and after an error.
std::string read_some(int descriptor);

// One write. A reader that has gone gives -1 with EPIPE, and no signal.
long write_some(int descriptor, std::string_view bytes);

}  // namespace warptrace

#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "base/nanoseconds.h"
#include "base/temporary_directory.h"

namespace warptrace {

// A Unix socket in a folder of our own, for one client. One thread may read, and another write.
class PrivateSocket {
 public:
  // Throws Error.
  PrivateSocket();
  PrivateSocket(const PrivateSocket&) = delete;
  PrivateSocket& operator=(const PrivateSocket&) = delete;
  ~PrivateSocket();

  std::string address() const;

  // "" if nothing came in time, and nothing at the end.
  std::optional<std::string> read(Time timeout);
  // Dropped unless the client is there.
  void write(std::string_view bytes);
  void hang_up();

 private:
  TemporaryDirectory folder_;
  int folder_handle_ = -1;
  int listener_ = -1;
  std::atomic<int> client_ = -1;
  std::atomic<bool> has_hung_up_ = false;
};

}  // namespace warptrace

#include "debug/live/linux/private_socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.h"
#include "base/linux/errors.h"
#include "base/text.h"

namespace warptrace {

PrivateSocket::PrivateSocket()
    : folder_handle_(open(folder_.path().c_str(), O_PATH | O_CLOEXEC)),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un name{.sun_family = AF_UNIX};
  address().copy(name.sun_path, sizeof name.sun_path - 1);
  if (bind(listener_, reinterpret_cast<sockaddr*>(&name), sizeof name) == 0 &&
      listen(listener_, 1) == 0)
    return;
  const std::string reason = last_error().message();
  close(listener_);
  close(folder_handle_);
  throw Error(concat("cannot make a socket in ", folder_.path(), ": ", reason),
              "Point TMPDIR at a local disk.");
}

PrivateSocket::~PrivateSocket() {
  for (const int handle : {client_.load(), listener_, folder_handle_}) close(handle);
}

// The folder's own path may be too long for a socket, or hold spaces.
std::string PrivateSocket::address() const {
  return concat("/proc/", getpid(), "/fd/", folder_handle_, "/gdb");
}

std::optional<std::string> PrivateSocket::read(Time timeout) {
  if (has_hung_up_) return std::nullopt;
  pollfd watched{.fd = client_ >= 0 ? client_.load() : listener_, .events = POLLIN};
  if (poll(&watched, 1, static_cast<int>(timeout / kMillisecond)) <= 0) return "";
  if (client_ < 0) {
    client_ = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    return "";
  }
  std::string bytes(std::size_t{1} << 16, '\0');
  const ssize_t size = retry([&] { return recv(client_, bytes.data(), bytes.size(), 0); });
  if (size <= 0) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size));
  return bytes;
}

void PrivateSocket::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        retry([&] { return send(client_, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent <= 0) return;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void PrivateSocket::hang_up() {
  has_hung_up_ = true;
  shutdown(client_, SHUT_RDWR);
}

}  // namespace warptrace

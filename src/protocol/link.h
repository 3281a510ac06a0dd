#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/nanoseconds.h"
#include "protocol/frame.h"

namespace warptrace {

// One of a program's streams.
struct LinkLane {
  std::uint32_t program = 0;
  std::uint16_t number = 0;

  auto operator<=>(const LinkLane&) const = default;
};

// One end of a connection that carries messages and many streams over a single pipe. Each stream
// has its own credit and they take turns, so one that nobody reads, or one that is flooded, holds
// up neither the others nor a signal. It has two threads, and any others may use it.
class Link {
 public:
  struct Wire {
    std::function<std::optional<std::string>(Time timeout)> read;  // "" in time; nothing at the end
    std::function<bool(std::string_view)> write;
    std::function<void()> close;  // the writing half
  };

  // Both are called on the link's thread. An Error from the first breaks the link.
  struct Listener {
    std::function<void(Frame)> take_message;
    std::function<void()> hear_of_end;
  };

  // `backlog`: how many bytes of a lane may wait here before write() does.
  Link(Wire wire, Listener listener, std::size_t backlog);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { close(); }

  // Never waits, and overtakes the lanes.
  void send(const Frame& message);

  // A program's lanes exist between these calls. What comes for others is dropped.
  void open(std::uint32_t program);
  void forget(std::uint32_t program);

  // False once the other end does not read the lane.
  bool write(LinkLane lane, std::string_view bytes);
  void end(LinkLane lane);
  // "" if nothing came in time, and nothing at the end of the lane or the link.
  std::optional<std::string> read(LinkLane lane, Time timeout);
  void refuse(LinkLane lane);
  // Whether all of it has come, or it was refused.
  bool has_ended(LinkLane lane) const;

  // How long each end bears silence from the other, which sends a heartbeat every second.
  void set_timeout(Time silence_timeout);
  Time silence() const;

  // Waits until the messages so far are on the wire, or for `timeout`.
  void flush(Time timeout);
  // Sends those messages, and then nothing more.
  void close();
  // Stops listening too.
  void break_off();

  // Set once it has ended: why, or "" if the other end has simply gone.
  std::optional<std::string> ending() const;

  static constexpr std::uint16_t kLanes = 4;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace warptrace

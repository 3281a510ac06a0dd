#include "protocol/link.h"

#include <atomic>
#include <deque>
#include <map>

#include "base/system.h"
#include "base/units.h"
#include "base/waiting.h"
#include "protocol/codec.h"

namespace warptrace {
namespace {

constexpr std::size_t kCredit = std::size_t{2} << 20;  // as large as OpenSSH's own window
constexpr std::size_t kPiece = std::size_t{32} << 10;
constexpr Time kHeartbeatPeriod = kSecond;

struct Outgoing {
  std::deque<std::string> pieces;
  std::size_t waiting = 0;
  std::size_t credit = kCredit;
  bool wants_end = false;
  bool is_refused = false;

  bool has_something_to_send() const {
    return pieces.empty() ? wants_end : pieces.front().size() <= credit;
  }

  void add(std::string_view bytes) {
    waiting += bytes.size();
    while (!bytes.empty()) {
      if (pieces.empty() || pieces.back().size() == kPiece) pieces.emplace_back();
      const std::string_view part = bytes.substr(0, kPiece - pieces.back().size());
      pieces.back() += part;
      bytes.remove_prefix(part.size());
    }
  }
};

struct Incoming {
  std::string bytes;
  std::size_t uncredited = 0;  // read, but not yet reported
  bool has_ended = false;
};

struct LaneState {
  Outgoing out;
  Incoming in;
};

Frame about(LinkLane lane, FrameKind kind, std::string payload = {}) {
  return {kind, std::move(payload), lane.program, lane.number};
}

}  // namespace

struct Link::Shared {
  Wire wire;
  Listener listener;
  std::size_t backlog = 0;
  std::atomic<Time> silence_timeout = kForever;
  std::atomic<Time> silence = 0;
  std::atomic<bool> is_listening = true;

  std::mutex mutex;
  std::condition_variable changed;
  std::string messages;
  bool is_writing_messages = false;
  std::map<LinkLane, LaneState> lanes;
  LinkLane last_served;
  bool is_closing = false;
  std::optional<std::string> ending;

  LaneState* find(LinkLane lane) {
    const auto found = lanes.find(lane);
    return found == lanes.end() ? nullptr : &found->second;
  }

  void queue(const Frame& message) {
    if (!is_closing) messages += message.bytes();
    changed.notify_all();
  }

  auto next_lane_to_serve() {
    const auto is_ready = [](const auto& entry) {
      return entry.second.out.has_something_to_send();
    };
    const auto later = std::find_if(lanes.upper_bound(last_served), lanes.end(), is_ready);
    return later != lanes.end() ? later : std::ranges::find_if(lanes, is_ready);
  }

  Frame take_from_next_lane() {
    const auto entry = next_lane_to_serve();
    if (entry == lanes.end()) return {FrameKind::kHeartbeat};
    last_served = entry->first;
    Outgoing& out = entry->second.out;
    if (out.pieces.empty()) {
      out.wants_end = false;
      return about(last_served, FrameKind::kEnd);
    }
    Frame frame = about(last_served, FrameKind::kData, std::move(out.pieces.front()));
    out.pieces.pop_front();
    out.waiting -= frame.payload.size();
    out.credit -= frame.payload.size();
    return frame;
  }

  void keep_writing() {
    std::unique_lock lock(mutex);
    for (bool is_well = true; is_well;) {
      wait_until(changed, lock, kHeartbeatPeriod, [this] {
        return is_closing || !messages.empty() || next_lane_to_serve() != lanes.end();
      });
      is_writing_messages = !messages.empty();
      if (is_closing && !is_writing_messages) break;
      const std::string bytes =
          is_writing_messages ? std::exchange(messages, {}) : take_from_next_lane().bytes();
      lock.unlock();
      is_well = wire.write(bytes);
      lock.lock();
      is_writing_messages = false;
      changed.notify_all();
    }
    is_closing = true;
    messages.clear();
    lock.unlock();
    changed.notify_all();
    wire.close();
  }

  void take_for_lane(const Frame& frame) {
    const std::lock_guard lock(mutex);
    LaneState* lane = find({frame.program, frame.lane});
    if (lane == nullptr) return;
    if (frame.kind == FrameKind::kData && !lane->in.has_ended) {
      if (lane->in.bytes.size() + frame.payload.size() > kCredit)
        throw Error("it sent more than it was asked for");
      lane->in.bytes += frame.payload;
    }
    if (frame.kind == FrameKind::kEnd) lane->in.has_ended = true;
    if (frame.kind == FrameKind::kCredit) lane->out.credit += decode<std::size_t>(frame.payload);
    if (frame.kind == FrameKind::kRefusal) lane->out = {.is_refused = true};
    changed.notify_all();
  }

  void take(Frame frame) {
    if (frame.kind == FrameKind::kTimeout) {
      silence_timeout = decode<Time>(frame.payload);
    } else if (frame.kind > FrameKind::kTimeout) {
      listener.take_message(std::move(frame));
    } else {
      take_for_lane(frame);
    }
  }

  // Silence is counted in waits and not by the clock, which also runs while we are suspended.
  void read_until_the_end() {
    FrameScanner scanner;
    while (const std::optional<std::string> bytes = wire.read(kHeartbeatPeriod / 4)) {
      if (!is_listening) return;
      silence = bytes->empty() ? silence + kHeartbeatPeriod / 4 : 0;
      if (silence > silence_timeout)
        throw Error("nothing has come for " + format_duration(silence_timeout));
      scanner.append(*bytes);
      while (std::optional<Frame> frame = scanner.next()) take(*std::move(frame));
    }
  }

  void keep_reading() {
    std::string reason;
    try {
      read_until_the_end();
    } catch (const std::exception& error) {
      reason = error.what();
    }
    {
      const std::lock_guard lock(mutex);
      ending = reason;
      is_closing = true;
    }
    changed.notify_all();
    listener.hear_of_end();
  }
};

Link::Link(Wire wire, Listener listener, std::size_t backlog)
    : shared_(std::make_shared<Shared>()) {
  shared_->wire = std::move(wire);
  shared_->listener = std::move(listener);
  shared_->backlog = backlog;
  start_background_thread("link-write", [shared = shared_] { shared->keep_writing(); });
  start_background_thread("link-read", [shared = shared_] { shared->keep_reading(); });
}

void Link::send(const Frame& message) {
  const std::lock_guard lock(shared_->mutex);
  shared_->queue(message);
}

void Link::open(std::uint32_t program) {
  const std::lock_guard lock(shared_->mutex);
  for (std::uint16_t number = 0; number < kLanes; ++number)
    shared_->lanes.try_emplace({program, number});
}

void Link::forget(std::uint32_t program) {
  const std::lock_guard lock(shared_->mutex);
  std::erase_if(shared_->lanes, [&](const auto& entry) { return entry.first.program == program; });
  shared_->changed.notify_all();
}

bool Link::write(LinkLane lane, std::string_view bytes) {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  LaneState* state = nullptr;
  const auto is_gone = [&] {
    state = shared.find(lane);
    return state == nullptr || state->out.is_refused || shared.is_closing;
  };
  wait_until(shared.changed, lock, kForever,
             [&] { return is_gone() || state->out.waiting < shared.backlog; });
  if (is_gone()) return false;
  state->out.add(bytes);
  shared.changed.notify_all();
  return true;
}

void Link::end(LinkLane lane) {
  const std::lock_guard lock(shared_->mutex);
  if (LaneState* state = shared_->find(lane)) state->out.wants_end = true;
  shared_->changed.notify_all();
}

std::optional<std::string> Link::read(LinkLane lane, Time timeout) {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  LaneState* state = nullptr;
  const bool has_news = wait_until(shared.changed, lock, timeout, [&] {
    state = shared.find(lane);
    return state == nullptr || !state->in.bytes.empty() || state->in.has_ended || shared.ending;
  });
  if (!has_news) return "";
  if (state == nullptr || state->in.bytes.empty()) return std::nullopt;
  Incoming& in = state->in;
  in.uncredited += in.bytes.size();
  if (in.uncredited >= kCredit / 4)
    shared.queue(about(lane, FrameKind::kCredit, encode(std::exchange(in.uncredited, 0))));
  return std::exchange(in.bytes, {});
}

void Link::refuse(LinkLane lane) {
  const std::lock_guard lock(shared_->mutex);
  if (LaneState* state = shared_->find(lane)) state->in = {.has_ended = true};
  shared_->queue(about(lane, FrameKind::kRefusal));
}

bool Link::has_ended(LinkLane lane) const {
  const std::lock_guard lock(shared_->mutex);
  const LaneState* state = shared_->find(lane);
  return state == nullptr || state->in.has_ended;
}

void Link::set_timeout(Time silence_timeout) {
  shared_->silence_timeout = silence_timeout;
  send({FrameKind::kTimeout, encode(silence_timeout)});
}

Time Link::silence() const { return shared_->silence; }

void Link::flush(Time timeout) {
  std::unique_lock lock(shared_->mutex);
  wait_until(shared_->changed, lock, timeout,
             [this] { return shared_->messages.empty() && !shared_->is_writing_messages; });
}

void Link::close() {
  const std::lock_guard lock(shared_->mutex);
  shared_->is_closing = true;
  shared_->changed.notify_all();
}

void Link::break_off() {
  shared_->is_listening = false;
  close();
}

std::optional<std::string> Link::ending() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->ending;
}

}  // namespace warptrace

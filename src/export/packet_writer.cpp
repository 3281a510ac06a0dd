#include "export/packet_writer.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/unicode.h"

namespace warptrace {
namespace {

using Message = protozero::pbf_writer;

// Field numbers, by message.
constexpr unsigned kTracePacket = 1;
namespace packet_field {
enum { kTimestamp = 8, kSequence = 10, kEvent = 11, kInterned = 12, kFlags = 13, kTrack = 60 };
}
namespace track_field {
enum { kUuid = 1, kName = 2, kParent = 5, kCounter = 8, kChildOrdering = 11, kOrder = 12 };
}
namespace event_field {
enum {
  kDetail = 4,
  kType = 9,
  kNameId = 10,
  kTrack = 11,
  kValue = 30,
  kFlowOut = 47,
  kFlowIn = 48
};
}
namespace detail_field {
enum { kUnsigned = 3, kString = 6, kName = 10 };
}
namespace interned_field {
enum { kId = 1, kName = 2, kEventNames = 2 };
}

enum EventType { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
enum SequenceFlag { kStateCleared = 1, kNeedsState = 2 };
constexpr int kExplicitOrder = 3;

template <class Fill>
void add_event(Message& packet, Time time, TrackId track, EventType type, const Fill& fill) {
  packet.add_uint64(packet_field::kTimestamp, static_cast<std::uint64_t>(time));
  Message event(packet, packet_field::kEvent);
  event.add_enum(event_field::kType, type);
  event.add_uint64(event_field::kTrack, track);
  fill(event);
}

}  // namespace

bool looks_like_perfetto_export(std::string_view start) try {
  protozero::pbf_reader trace(start.data(), start.size());
  if (!trace.next() || trace.tag() != kTracePacket ||
      trace.wire_type() != protozero::pbf_wire_type::length_delimited)
    return false;
  protozero::pbf_reader first = trace.get_message();
  return first.next() && first.tag() == packet_field::kSequence;
} catch (const protozero::exception&) {
  return false;
}

template <class Fill>
void PacketWriter::packet(const Fill& fill) {
  buffer_.clear();
  {
    Message trace(buffer_);
    Message message(trace, kTracePacket);
    message.add_uint32(packet_field::kSequence, 1);
    message.add_uint32(packet_field::kFlags,
                       std::exchange(is_first_, false) ? kStateCleared : kNeedsState);
    fill(message);
  }
  out_.write(buffer_);
}

TrackId PacketWriter::track(TrackId parent, std::string_view name, std::int32_t order,
                            bool is_counter) {
  packet([&](Message& message) {
    Message track(message, packet_field::kTrack);
    track.add_uint64(track_field::kUuid, ++tracks_);
    track.add_string(track_field::kName, valid_utf8(name));
    if (parent != 0) track.add_uint64(track_field::kParent, parent);
    if (parent == 0) track.add_enum(track_field::kChildOrdering, kExplicitOrder);
    track.add_int32(track_field::kOrder, order);
    if (is_counter) track.add_message(track_field::kCounter, std::string());
  });
  return tracks_;
}

// Perfetto sorts by time and keeps the file's order among equals, so an end may be written at once.
void PacketWriter::slice(const TrackSlice& slice) {
  if (slice.name_id >= has_name_.size()) has_name_.resize(slice.name_id + 1);
  packet([&](Message& message) {
    if (!has_name_[slice.name_id]) {
      has_name_[slice.name_id] = true;
      Message interned(message, packet_field::kInterned);
      Message name(interned, interned_field::kEventNames);
      name.add_uint64(interned_field::kId, slice.name_id);
      name.add_string(interned_field::kName, valid_utf8(slice.name));
    }
    add_event(message, slice.start, slice.track, slice.is_instant ? kInstant : kBegin,
              [&](Message& event) {
                event.add_uint64(event_field::kNameId, slice.name_id);
                for (const auto& [name, value] : slice.details) {
                  if (value == 0) continue;
                  Message detail(event, event_field::kDetail);
                  detail.add_string(detail_field::kName, name.data(), name.size());
                  detail.add_uint64(detail_field::kUnsigned, value);
                }
                for (const auto& [name, text] : slice.texts) {
                  if (text.empty()) continue;
                  Message detail(event, event_field::kDetail);
                  detail.add_string(detail_field::kName, name.data(), name.size());
                  detail.add_string(detail_field::kString, valid_utf8(text));
                }
                for (const std::uint64_t flow : slice.flows_out)
                  event.add_fixed64(event_field::kFlowOut, flow);
                if (slice.flow_in != 0) event.add_fixed64(event_field::kFlowIn, slice.flow_in);
              });
  });
  if (slice.is_instant) return;
  packet(
      [&](Message& message) { add_event(message, slice.end, slice.track, kEnd, [](Message&) {}); });
}

void PacketWriter::counter(TrackId track, Time time, std::int64_t value) {
  packet([&](Message& message) {
    add_event(message, time, track, kCounter,
              [value](Message& event) { event.add_int64(event_field::kValue, value); });
  });
}

}  // namespace warptrace

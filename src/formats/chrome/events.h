// Chrome trace events, cut down to what the importers use.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/nanoseconds.h"
#include "formats/chrome/json_cursor.h"

namespace warptrace {

enum class Arg : std::uint8_t {
  kDevice,
  kContext,
  kStream,
  kCorrelation,
  kGrid,
  kBlock,
  kRegisters,
  kSharedMemory,
  kBytes,
  kFromDevice,
  kToDevice,
  kGraph,
  kGraphNode,
  kEvent,
  kWaitStream,
  kWaitRecord,
  kDeviceType,
  kTotalAllocated,
  kTotalReserved,
  kAddress,
  kName,
  kKernelDetails,
  kCopyDetails,
  kMemsetDetails,
  kCollective,
  kInElements,
  kOutElements,
  kElementType,
  kGroupSize,
  kGroupName,
  kGroupRanks,
  kPeer,
  kSequence,
};

struct ArgValue {
  Arg arg;
  std::string_view text;
};

constexpr Time kMissingTime = INT64_MIN;

struct ChromeEvent {
  std::string_view name;
  std::string_view category;
  std::string_view pid;
  std::string_view tid;
  Time start = kMissingTime;
  Time end = kMissingTime;
  std::span<const ArgValue> args;
  char phase = 0;

  // "" if it is not there.
  std::string_view text(Arg arg) const;
  std::int64_t number(Arg arg, std::int64_t if_absent = 0) const;
  std::uint32_t u32(Arg arg) const { return static_cast<std::uint32_t>(number(arg)); }
};

// The events of one stretch of the list. They refer to its text.
struct EventRun {
  enum class Stop {
    kBetweenEvents,
    kInsideEvent,  // which starts at `consumed`
    kEndOfList,
  };

  std::vector<ChromeEvent> events;  // without flow arrows, which repeat the correlation ids
  std::vector<ArgValue> args;
  JsonStrings strings;
  JsonRepairs repairs;
  std::size_t consumed = 0;
  Stop stop = Stop::kBetweenEvents;

  // `text` starts between two events, and is padded for JsonCursor. If `is_last`, none follows it.
  void parse(std::string_view text, bool is_last);
};

// Where the last event in `text` seems to start, or npos. A string can look the same.
std::size_t guess_last_event(std::string_view text);

// Exact to the nanosecond, also where a double is not. kMissingTime if it is no number, or too
// large.
Time parse_microseconds(std::string_view text);

// Also takes "7.0", and numbers that need all 64 bits.
std::optional<std::int64_t> parse_integer(std::string_view text);

// The integers in text such as "[8, 16, 5]", as far as `numbers` has room. One that is negative or
// too large gives UINT32_MAX.
void parse_integers(std::string_view text, std::span<std::uint32_t> numbers);

}  // namespace warptrace

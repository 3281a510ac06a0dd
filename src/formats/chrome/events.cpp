#include "formats/chrome/events.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::pair<std::string_view, Arg> kArgs[] = {
    {"device", Arg::kDevice},
    {"Device Id", Arg::kDevice},
    {"inDevice", Arg::kDevice},
    {"fromDevice", Arg::kFromDevice},
    {"toDevice", Arg::kToDevice},
    {"context", Arg::kContext},
    {"inContext", Arg::kContext},
    {"stream", Arg::kStream},
    {"correlation", Arg::kCorrelation},
    {"correlation_id", Arg::kCorrelation},
    {"grid", Arg::kGrid},
    {"block", Arg::kBlock},
    {"registers per thread", Arg::kRegisters},
    {"shared memory", Arg::kSharedMemory},
    {"bytes", Arg::kBytes},
    {"graph id", Arg::kGraph},
    {"cuda_graph_id", Arg::kGraph},
    {"graph node id", Arg::kGraphNode},
    {"event_id", Arg::kEvent},
    {"wait_on_cuda_event_id", Arg::kEvent},
    {"wait_on_stream", Arg::kWaitStream},
    {"wait_on_cuda_event_record_corr_id", Arg::kWaitRecord},
    {"Device Type", Arg::kDeviceType},
    {"Total Allocated", Arg::kTotalAllocated},
    {"Total Reserved", Arg::kTotalReserved},
    {"Addr", Arg::kAddress},
    {"Bytes", Arg::kBytes},
    {"name", Arg::kName},
    {"kernel_details", Arg::kKernelDetails},
    {"memcpy_details", Arg::kCopyDetails},
    {"memset_details", Arg::kMemsetDetails},
    {"Memset_details", Arg::kMemsetDetails},
    {"Collective name", Arg::kCollective},
    {"In msg nelems", Arg::kInElements},
    {"Out msg nelems", Arg::kOutElements},
    {"dtype", Arg::kElementType},
    {"Group size", Arg::kGroupSize},
    {"Process Group Name", Arg::kGroupName},
    {"Process Group ID", Arg::kGroupName},
    {"Process Group Ranks", Arg::kGroupRanks},
    {"Dst Rank", Arg::kPeer},
    {"Src Rank", Arg::kPeer},
    {"Seq", Arg::kSequence}};

constexpr std::size_t kSlots = 256;

constexpr std::size_t slot_of(std::string_view key) {
  return (key.size() * 7 + std::size_t{static_cast<unsigned char>(key.front())}) % kSlots;
}

// A hash table of kArgs, since millions of keys are looked up and most are not in it.
constexpr auto kArgsBySlot = [] {
  std::array<std::int8_t, kSlots> slots{};
  slots.fill(-1);
  for (std::size_t index = 0; index < std::size(kArgs); ++index) {
    std::size_t slot = slot_of(kArgs[index].first);
    while (slots[slot] >= 0) slot = (slot + 1) % kSlots;
    slots[slot] = static_cast<std::int8_t>(index);
  }
  return slots;
}();

void read_args(JsonCursor& json, std::vector<ArgValue>& args) {
  json.members([&](std::string_view key) {
    const std::string_view text = json.value();
    if (key.empty()) return;
    for (std::size_t slot = slot_of(key); kArgsBySlot[slot] >= 0; slot = (slot + 1) % kSlots) {
      const auto& [name, arg] = kArgs[kArgsBySlot[slot]];
      if (name == key) return args.push_back({arg, text});
    }
  });
}

// Inlined, unlike operator==, which calls memcmp.
template <std::size_t kSize>
bool is(std::string_view key, const char (&word)[kSize]) {
  return key.size() == kSize - 1 && std::memcmp(key.data(), word, kSize - 1) == 0;
}

// False if it is not one that we keep.
bool read_event(JsonCursor& json, ChromeEvent& event, std::vector<ArgValue>& args) {
  std::string_view start;
  std::string_view length;
  json.members([&](std::string_view key) {
    if (is(key, "args")) return read_args(json, args);
    const std::string_view text = json.value();
    if (is(key, "ph")) event.phase = text.empty() ? '\0' : text.front();
    if (is(key, "ts")) start = text;
    if (is(key, "dur")) length = text;
    if (is(key, "cat")) event.category = text;
    if (is(key, "pid")) event.pid = text;
    if (is(key, "tid")) event.tid = text;
    if (is(key, "name")) event.name = text;
  });
  if (event.phase == 0 || event.phase == 's' || event.phase == 'f') return false;
  event.start = parse_microseconds(start);
  const Time duration = event.phase == 'X' ? parse_microseconds(length) : 0;
  if (event.start != kMissingTime && duration != kMissingTime) event.end = event.start + duration;
  return true;
}

// False if it is malformed. `arg_ends` has, for each event, where its args end in those of the run.
bool add_event(JsonCursor& json, EventRun& run, std::vector<std::size_t>& arg_ends) {
  run.args.resize(arg_ends.empty() ? 0 : arg_ends.back());
  ChromeEvent event;
  const bool is_kept = read_event(json, event, run.args);
  const char next = json.peek();
  if (json.has_failed() || (next != ',' && next != ']' && next != '{' && !json.is_at_end())) {
    return false;
  }
  run.repairs += json.repairs;
  if (!is_kept) return true;
  run.events.push_back(event);
  arg_ends.push_back(run.args.size());
  return true;
}

constexpr std::string_view kSpace = " \n\r\t";

// Whether the brace at `at` follows "}," and is followed by a key.
bool seems_to_start_event(std::string_view text, std::size_t at) {
  const std::size_t key = text.find_first_not_of(kSpace, at + 1);
  if (key == std::string_view::npos || text[key] != '"') return false;
  for (const char wanted : {',', '}'}) {
    at = at == 0 ? std::string_view::npos : text.find_last_not_of(kSpace, at - 1);
    if (at == std::string_view::npos || text[at] != wanted) return false;
  }
  return true;
}

std::size_t guess_next_event(std::string_view text, std::size_t after) {
  std::size_t at = text.find('{', after + 1);
  for (; at != std::string_view::npos; at = text.find('{', at + 1)) {
    // An event that lost its end is followed by no "},", but most begin in the same way.
    if (seems_to_start_event(text, at)) break;
    const std::size_t key = text.find_first_not_of(kSpace, at + 1);
    if (key != std::string_view::npos && text.substr(key).starts_with("\"ph\"")) break;
  }
  return at;
}

// The last bracket before a key that follows the events.
std::size_t guess_end_of_list(std::string_view text, std::size_t after) {
  std::size_t key = std::string_view::npos;
  for (const char* name : {"\"traceName\"", "\"distributedInfo\"", "\"baseTimeNanoseconds\"",
                           "\"displayTimeUnit\"", "\"deviceProperties\""}) {
    key = std::min(key, text.find(name, after));
  }
  const std::size_t bracket = key == std::string_view::npos ? key : text.rfind(']', key);
  return bracket > after ? bracket : std::string_view::npos;
}

constexpr std::uint64_t kMaxLostEvents = 5000;  // in one stretch, which has fewer real ones

[[noreturn]] void refuse_damage() {
  throw Error("it is JSON, but hardly any item in its list can be read as a trace event",
              "Export the trace again.");
}

}  // namespace

std::string_view ChromeEvent::text(Arg arg) const {
  const auto found = std::ranges::find(args, arg, &ArgValue::arg);
  return found == args.end() ? std::string_view() : found->text;
}

std::int64_t ChromeEvent::number(Arg arg, std::int64_t if_absent) const {
  return parse_integer(text(arg)).value_or(if_absent);
}

void EventRun::parse(std::string_view text, bool is_last) {
  events.clear();
  args.clear();
  strings.clear();
  repairs = {};
  std::vector<std::size_t> arg_ends;
  JsonCursor json(text, strings);
  const auto offset = [&] { return static_cast<std::size_t>(json.position() - text.data()); };
  const auto attempt = [&](std::string_view within, JsonCursor::Quotes quotes) {
    json.restart(within.data(), quotes);
    return within.front() == '{' && add_event(json, *this, arg_ends);
  };

  for (;;) {
    while (json.take(',')) {
    }
    consumed = offset();
    stop = json.is_at_end() ? Stop::kBetweenEvents : Stop::kEndOfList;
    if (json.is_at_end() || json.take(']')) break;
    stop = Stop::kInsideEvent;
    const std::string_view rest = text.substr(consumed);
    if (attempt(rest, JsonCursor::Quotes::kStrict)) continue;
    if (json.is_at_end()) break;
    std::size_t next = guess_next_event(text, consumed);
    if (next == std::string_view::npos && !is_last) break;  // the guess needs to see past it
    if (attempt(rest, JsonCursor::Quotes::kGuess)) continue;
    if (next == std::string_view::npos) next = guess_end_of_list(text, consumed);
    if (next == std::string_view::npos) break;
    ++repairs.lost_events;
    json.restart(text.data() + next, JsonCursor::Quotes::kStrict);
    // Damage in every event could otherwise make each attempt run to the end of the text.
    if (repairs.lost_events > kMaxLostEvents) refuse_damage();
  }
  if (stop == Stop::kEndOfList) consumed = offset();
  for (std::size_t index = 0, first = 0; index < events.size(); first = arg_ends[index++]) {
    events[index].args = std::span(args).subspan(first, arg_ends[index] - first);
  }
}

std::size_t guess_last_event(std::string_view text) {
  std::size_t at = text.rfind('{');
  while (at != std::string_view::npos && !seems_to_start_event(text, at)) {
    at = at == 0 ? std::string_view::npos : text.rfind('{', at - 1);
  }
  return at;
}

Time parse_microseconds(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const auto length = static_cast<std::size_t>(
      std::ranges::find_if(text, [](char c) { return c > '9'; }) - text.begin());
  std::int64_t exponent = 0;
  if (length < text.size()) {
    std::string_view power = text.substr(length + 1);
    power.remove_prefix(power.starts_with('+') ? 1 : 0);
    const auto given = parse_number<std::int8_t>(power);
    if (!given || (text[length] != 'e' && text[length] != 'E')) return kMissingTime;
    exponent = int{*given};
    text = text.substr(0, length);
  }
  if (text.empty()) return kMissingTime;
  const std::size_t point = std::min(text.find('.'), text.size());
  std::int64_t wanted = static_cast<std::int64_t>(point) + 3 + exponent;  // digits, down to 1 ns
  Time time = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at == point) continue;
    if (!is_digit(text[at]) || time > kForever / 10 * (wanted > 0 ? 1 : 10)) return kMissingTime;
    if (wanted > 0) time = 10 * time + (text[at] - '0');
    if (wanted-- == 0 && text[at] >= '5') ++time;
  }
  for (; wanted > 0; --wanted) {
    if (time > kForever / 10) return kMissingTime;
    time *= 10;
  }
  return is_negative ? -time : time;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (const auto number = parse_number<std::int64_t>(text)) return number;
  if (text.ends_with(".0")) return parse_number<std::int64_t>(text.substr(0, text.size() - 2));
  const auto large = parse_number<std::uint64_t>(text);
  return large ? std::optional(static_cast<std::int64_t>(*large)) : std::nullopt;
}

void parse_integers(std::string_view text, std::span<std::uint32_t> numbers) {
  const char* at = text.data();
  const char* end = at + text.size();
  for (std::uint32_t& number : numbers) {
    const char* first = std::find_if(at, end, is_digit);
    const auto [stop, error] = std::from_chars(first, end, number);
    const bool is_negative = first != end && first != at && first[-1] == '-';
    if (is_negative || error == std::errc::result_out_of_range) number = UINT32_MAX;
    at = stop;
    if (at != end && *at == '.') at = std::find_if_not(at + 1, end, is_digit);
  }
}

}  // namespace warptrace

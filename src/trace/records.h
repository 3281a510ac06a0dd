// The rows that a trace is made of. They refer to each other by index, into the tables of the
// Batch or the Trace that holds them. Enum values are stored in files: never renumber them, and
// expect values from newer versions.
#pragma once

#include <cstdint>
#include <optional>

#include "base/nanoseconds.h"

namespace warptrace {

using Index = std::uint32_t;
using StringId = std::uint32_t;  // 0 is the empty string, which stands for unknown
// A call stack, by its innermost CallFrame: in a Batch that frame's id, in a Trace its index. 0 is
// none.
using StackId = std::uint32_t;

constexpr Index kNone = UINT32_MAX;
constexpr std::int32_t kUnknown = -1;

enum class Role : std::uint32_t { kProgram = 0, kRecorder = 1 };

// Who wrote a source's chunks.
struct Identity {
  Time wall_origin = 0;  // wall-clock time at the source's time 0; 0 if unknown
  Time start = 0;        // when the capture began, on the source's clock
  Role role = Role::kProgram;
  std::uint32_t pid = 0;
  std::int32_t rank = kUnknown;
  StringId host = 0;
  StringId command = 0;
};

// A fact about a source; properties.h lists the keys.
struct Property {
  StringId key = 0;
  StringId value = 0;
};

// Something that a source wants the user to know. Counts of equal notices add up, and their total
// replaces "{count}" in the message.
struct Notice {
  std::uint64_t count = 1;
  StringId id = 0;
  StringId message = 0;
};

// A limit of 0 is unknown.
struct DeviceProperties {
  std::uint64_t memory_bytes = 0;
  std::uint64_t memory_bytes_per_second = 0;
  std::int32_t ordinal = 0;  // as the source numbers it
  StringId name = 0;
  StringId uuid = 0;
  std::uint32_t compute_major = 0;
  std::uint32_t compute_minor = 0;
  std::uint32_t multiprocessors = 0;
  std::uint32_t copy_engines = 0;
  std::uint32_t clock_khz = 0;
  std::uint32_t warp_size = 0;
  std::uint32_t threads_per_multiprocessor = 0;
  std::uint32_t blocks_per_multiprocessor = 0;
  std::uint32_t registers_per_multiprocessor = 0;
  std::uint32_t shared_bytes_per_multiprocessor = 0;
  StringId parent_uuid = 0;  // of a MIG instance: the whole GPU's
};

enum class StreamKind : std::uint32_t {
  kUnspecified = 0,
  kBlocking = 1,  // waits for the legacy default stream, and holds it up
  kNonBlocking = 2,
  kLegacyDefault = 3,
  kMigration = 4,  // no real stream: the row that unified-memory traffic is shown on
};

constexpr std::uint32_t kMigrationStream = kNone - 1;  // the id of that row

// Identified by process, context and id.
struct Stream {
  Index process = 0;               // set in a Trace only
  std::int32_t device = kUnknown;  // an ordinal in a Batch, an index in a Trace
  std::uint32_t context = 0;
  std::uint32_t id = 0;
  StreamKind kind = StreamKind::kUnspecified;
  std::int32_t priority = 0;
  // In a green context, the SMs that its kernels may use; otherwise 0. A row with the id kNone says
  // it for all the streams of its context.
  std::uint32_t multiprocessors = 0;
  std::int32_t ordinal = kUnknown;  // set in a Trace only: what its process calls the device
};

// Whether the row says more than which stream is meant.
constexpr bool is_described(const Stream& stream) {
  return stream.kind != StreamKind::kUnspecified ||
         (stream.id == kNone && stream.multiprocessors != 0);
}

// Identified by process and id.
struct Thread {
  std::uint64_t id = 0;
  Index process = 0;  // set in a Trace only
  StringId name = 0;
};

enum class WorkKind : std::uint8_t {
  kKernel = 0,
  kCopy = 1,
  kMemset = 2,
  kGraph = 3,          // a whole graph launch, whose nodes were not recorded
  kMigration = 4,      // unified memory moving pages; counted among the copies
  kDecompression = 5,  // by the GPU's decompression engine; counted among the copies
};

constexpr bool computes(WorkKind kind) {
  return kind == WorkKind::kKernel || kind == WorkKind::kGraph;
}

constexpr bool is_copy(WorkKind kind) {
  return kind == WorkKind::kCopy || kind == WorkKind::kMigration ||
         kind == WorkKind::kDecompression;
}

enum class CopyDirection : std::uint8_t {
  kUnspecified = 0,
  kHostToDevice = 1,
  kDeviceToHost = 2,
  kDeviceToDevice = 3,
  kHostToHost = 4,
  kPeer = 5,
};

enum class MemoryKind : std::uint8_t {
  kUnspecified = 0,
  kPageable = 1,
  kPinned = 2,
  kDevice = 3,
  kManaged = 4,
};

// What an operation does. Programs repeat themselves, so operations share these rows.
struct Work {
  std::uint64_t bytes = 0;       // of a copy or a memset
  std::uint64_t graph_node = 0;  // 0 outside graphs
  std::uint64_t batched = 0;     // the copies that a batch merged into this one; 0 if it is single
  StringId name = 0;             // as the source gives it, perhaps mangled
  std::uint32_t graph = 0;
  std::uint32_t grid_x = 0;  // 0 if the launch shape is unknown
  std::uint32_t grid_y = 0;
  std::uint32_t grid_z = 0;
  std::uint32_t block_x = 0;
  std::uint32_t block_y = 0;
  std::uint32_t block_z = 0;
  std::uint32_t cluster_blocks = 0;
  std::uint32_t registers = 0;  // per thread
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t local_bytes = 0;      // per thread
  std::int32_t peer_from = kUnknown;  // ordinals, for a peer copy
  std::int32_t peer_to = kUnknown;
  WorkKind kind = WorkKind::kKernel;
  CopyDirection direction = CopyDirection::kUnspecified;
  MemoryKind from = MemoryKind::kUnspecified;
  MemoryKind to = MemoryKind::kUnspecified;
};

// Less than this says something, such as a loss or a flag, rather than carries data.
constexpr std::uint64_t kSmallCopyBytes = 64 << 10;

// Work::batched for an operation that stands for `count` copies.
constexpr std::uint64_t batch_size(std::uint64_t count) { return count > 1 ? count : 0; }

constexpr Work decompression_of(std::uint64_t compressed_bytes, std::uint64_t count) {
  return {.bytes = compressed_bytes,
          .batched = batch_size(count),
          .kind = WorkKind::kDecompression,
          .direction = CopyDirection::kDeviceToDevice};
}

inline std::uint64_t copies_in(const Work& copy) { return copy.batched == 0 ? 1 : copy.batched; }

// As real numbers, because a file's values may overflow any integer. 0 if unknown.
inline double block_count(const Work& kernel) {
  return static_cast<double>(kernel.grid_x) * kernel.grid_y * kernel.grid_z;
}
inline double threads_per_block(const Work& kernel) {
  return static_cast<double>(kernel.block_x) * kernel.block_y * kernel.block_z;
}

// Per block. Nothing if the launch shape is unknown.
inline std::optional<std::uint64_t> shared_bytes_of(const Work& kernel) {
  if (kernel.block_x == 0) return std::nullopt;
  return std::uint64_t{kernel.static_shared_bytes} + kernel.dynamic_shared_bytes;
}

// A kernel, copy, memset or whole graph on a GPU.
struct Operation {
  Time start = 0;
  Time end = 0;
  std::uint32_t correlation = 0;  // shared with the call that caused it; 0 if none
  Index stream = 0;
  Index work = 0;
  Index call = kNone;  // set in a Trace only
};

enum class CallFrameKind : std::uint32_t {
  kPython = 0,
  kNative = 1,
  kOperator = 2,  // a framework's, named in `function`
  kBackward = 3,  // an operator of the backward pass; its caller is the forward one's stack
};

// A node in the tree of all call stacks. A source defines each once, before it uses it. Rows in a
// row with one id are the functions that were inlined at one place, the outermost first.
struct CallFrame {
  std::uint64_t address = 0;  // of a native frame that has no name, in its module's file
  StackId id = 0;             // set in a Batch only
  StackId caller = 0;
  StringId function = 0;  // may be mangled
  StringId file = 0;
  StringId module = 0;  // the program or library of a native frame
  StringId source = 0;  // the text of the line
  std::uint32_t line = 0;
  CallFrameKind kind = CallFrameKind::kPython;
};

constexpr bool is_operator(const CallFrame& frame) {
  return frame.kind == CallFrameKind::kOperator || frame.kind == CallFrameKind::kBackward;
}

// A runtime or driver call on the host.
struct Call {
  Time start = 0;
  Time end = 0;
  std::uint32_t correlation = 0;
  Index thread = 0;
  StringId name = 0;
  std::uint32_t result = 0;  // 0 is success
  StackId stack = 0;
};

enum class ThreadState : std::uint32_t {
  kUnspecified = 0,
  kRunning = 1,
  kWaitingForGil = 2,
  kCollectingGarbage = 3,
  kAsleep = 4,
  kBlockedOnFile = 5,
  kBlockedOnInput = 6,  // from a socket, a pipe or a terminal
  kBlockedOnLock = 7,
  kBlocked = 8,  // on something else, or the system does not say
};

// What a Python thread was doing.
struct StackSample {
  Time start = 0;
  Time end = 0;
  // In a Trace, it belongs to the process that it works for: see stacks/sample_owners.h.
  Index thread = 0;
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  StackId stack = 0;
  ThreadState state = ThreadState::kUnspecified;
  // It was seen at its start only, and stands for the time until the next look. Otherwise the
  // thread was like this throughout.
  bool is_instant = false;
};

// The runs of one of a framework's operators that ended within a stretch of time.
struct OperatorRuns {
  Time start = 0;
  Time end = 0;
  std::uint64_t count = 0;
  Time host_time = 0;        // without that of the operators that they called
  Index thread = 0;          // only names the process
  StackId stack = 0;         // its innermost frame is the operator
  bool is_estimate = false;  // from the calls in that time, and the runs that usually go with them
};

enum class RangeKind : std::uint8_t {
  kNested = 0,    // NVTX push and pop, on one thread
  kProcess = 1,   // NVTX start and end, on any threads
  kMark = 2,      // an instant
  kOperator = 3,  // a framework's operator; nested
  kFrame = 4,     // a function on the Python stack; nested
};

// Whether work launched inside such a range counts as part of it.
constexpr bool names_work(RangeKind kind) {
  return kind != RangeKind::kMark && kind != RangeKind::kFrame;
}

struct Range {
  Time start = 0;
  Time end = 0;
  Index thread = 0;
  StringId name = 0;
  StringId domain = 0;
  RangeKind kind = RangeKind::kNested;
  bool is_open = false;  // it was never closed, and ends with its process or the recording
};

enum class WaitKind : std::uint32_t {
  kUnspecified = 0,
  kHostForEvent = 1,
  kStreamForEvent = 2,
  kHostForStream = 3,
  kHostForDevice = 4,
};

// What a synchronising call waited for. A wait for an event or a device has no stream, and refers
// to a row with id kNone.
struct Wait {
  Time start = 0;
  Time end = 0;
  std::uint32_t correlation = 0;
  Index stream = 0;
  std::uint32_t event = 0;  // the wait is for this event's latest earlier EventRecord
  WaitKind kind = WaitKind::kUnspecified;
};

struct EventRecord {
  std::uint32_t correlation = 0;
  Index stream = 0;
  std::uint32_t event = 0;
};

// Memory that CUDA handed out or took back.
struct Allocation {
  Time time = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;        // negative for a release
  std::uint64_t pool_bytes = 0;  // the size of the CUDA memory pool that it is from, if any
  std::uint32_t correlation = 0;
  Index stream = 0;  // names the device; its id is kNone unless the allocation is stream-ordered
  StackId stack = 0;
  MemoryKind kind = MemoryKind::kUnspecified;
};

// A block that PyTorch's caching allocator handed out or took back.
struct TensorAllocation {
  Time time = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // negative for a release
  Index stream = 0;        // only names the device
  Index thread = 0;
  StackId stack = 0;
  bool is_for_autograd = false;  // its operator was being recorded for a backward pass
};

// What that allocator itself says of a device, before the tensor allocations of this time.
struct AllocatorTotals {
  Time time = 0;
  std::uint64_t live = 0;
  std::uint64_t reserved = 0;  // live and cached
  Index stream = 0;
};

struct FailedAllocation {
  Time time = 0;
  std::uint64_t bytes = 0;        // 0 if unknown
  std::uint32_t correlation = 0;  // of the CUDA call; 0 if it is PyTorch's allocator that gave up
  Index stream = 0;               // only names the device
  StackId stack = 0;
  MemoryKind kind = MemoryKind::kDevice;
};

enum class OverheadKind : std::uint32_t {
  kProfiler = 0,
  kModuleLoading = 1,
  kCompiling = 2,
  kCommandBufferFull = 3,
};

// Host time that the profiler or the driver took inside the program's calls.
struct Overhead {
  Time start = 0;
  Time end = 0;
  Index thread = 0;
  OverheadKind kind = OverheadKind::kProfiler;
};

// A time in which a process's GPU work was not recorded, so that nothing is known of its GPU.
struct Pause {
  Time start = 0;
  Time end = 0;
  Index thread = 0;  // only names the process
};

// Where a thread stood when a snapshot found its process silent.
struct ThreadStack {
  Time time = 0;
  Index thread = 0;  // of the recorder's, with the id and the name that the thread has
  std::uint32_t pid = 0;
  StackId stack = 0;  // its native frames
  ThreadState state = ThreadState::kUnspecified;
};

// A graph node coming into being. It ties replayed work to the ranges and the stack of its capture.
struct GraphNode {
  Time time = 0;
  std::uint64_t id = 0;
  std::uint64_t copy_of = 0;  // the node that it was cloned or instantiated from, or 0
  Index thread = 0;
  StackId stack = 0;
};

enum class CollectiveKind : std::uint8_t {
  kUnspecified = 0,
  kAllReduce = 1,
  kAllGather = 2,
  kReduceScatter = 3,
  kBroadcast = 4,
  kReduce = 5,
  kAllToAll = 6,
  kGather = 7,
  kScatter = 8,
  kSend = 9,
  kReceive = 10,
  kSendReceive = 11,  // any number of both, in one kernel
};

constexpr bool has_one_peer(CollectiveKind kind) {
  return kind == CollectiveKind::kSend || kind == CollectiveKind::kReceive;
}

// A rank asking NCCL for a collective, a send or a receive. Without a correlation, it belongs to
// the next of NCCL's kernels that its thread launches or captures.
struct CollectiveCall {
  Time time = 0;
  // One rank's part for a gather or a scatter of any kind, and otherwise the buffer. 0 if unknown.
  std::uint64_t bytes = 0;
  std::uint64_t communicator = 0;  // the same on all its ranks; 0 if unknown
  // From 1, among the communicator's collectives, or its sends to or receives from that peer. 0 if
  // unknown.
  std::uint64_t sequence = 0;
  std::uint32_t correlation = 0;
  Index thread = 0;
  std::uint32_t size = 0;        // the communicator's number of ranks; 0 if unknown
  std::int32_t rank = kUnknown;  // in the communicator. Without it, `peer` is a rank of the job.
  std::int32_t peer = kUnknown;  // or the root
  CollectiveKind kind = CollectiveKind::kUnspecified;
  bool joins_group = false;  // it is launched together with its thread's call before it
};

// What a sample's time was read from.
enum class SampleClock : std::uint8_t {
  kTrace = 0,
  kLocal = 1,      // a date and time of unknown zone, kept as if that were UTC
  kTimeOfDay = 2,  // the date is made up
  kMissing = 3,    // so is the time
};

// One reading of a GPU's sensors. Values are thousandths of the units that metrics.h lists, and
// negative if unknown.
struct Sample {
  Time time = 0;
  std::int64_t energy = kUnknown;  // millijoules since some moment
  Index stream = 0;                // only names the device
  std::int32_t utilization = kUnknown;
  std::int32_t memory_used = kUnknown;
  std::int32_t memory_total = kUnknown;
  std::int32_t temperature = kUnknown;
  std::int32_t power = kUnknown;
  std::int32_t power_limit = kUnknown;
  std::int32_t memory_utilization = kUnknown;
  std::int32_t sm_activity = kUnknown;
  std::int32_t dram_bandwidth = kUnknown;
  std::int32_t sm_clock = kUnknown;
  std::int32_t memory_clock = kUnknown;
  std::int32_t pcie_in = kUnknown;
  std::int32_t pcie_out = kUnknown;
  std::int32_t fan = kUnknown;
  std::int32_t clock_events = kUnknown;  // NVML's mask of reasons
  SampleClock clock = SampleClock::kTrace;
  bool is_lost = false;
};

// The means of a GPU's hardware counters over a stretch of time, for all processes together. Shares
// of a peak are in thousandths, and rates in MB/s. Values are negative if unknown.
struct CounterSample {
  Time start = 0;
  Time end = 0;
  Index stream = 0;  // only names the device
  std::int32_t sm_activity = kUnknown;
  std::int32_t issue = kUnknown;
  std::int32_t tensor = kUnknown;
  std::int32_t fp64 = kUnknown;
  std::int32_t occupancy = kUnknown;
  std::int32_t dram = kUnknown;
  std::int32_t l2 = kUnknown;
  std::int32_t pcie_in = kUnknown;
  std::int32_t pcie_out = kUnknown;
  std::int32_t nvlink_in = kUnknown;
  std::int32_t nvlink_out = kUnknown;
};

// A process on a GPU at one moment, with values as a Sample's.
struct ProcessSample {
  Time time = 0;
  Index stream = 0;
  std::uint32_t pid = 0;
  StringId name = 0;
  std::int32_t memory_used = kUnknown;
  std::int32_t utilization = kUnknown;
};

template <class Row>
concept HasSpan = requires(Row row) { row.start = row.end; };

// These also take rows that are instants.
template <class Row>
constexpr Time start_of(const Row& row) {
  if constexpr (HasSpan<Row>) {
    return row.start;
  } else {
    return row.time;
  }
}

template <class Row>
constexpr Time end_of(const Row& row) {
  if constexpr (HasSpan<Row>) {
    return row.end;
  } else {
    return row.time;
  }
}

inline Time duration(const auto& span) { return span.end - span.start; }

}  // namespace warptrace

// The part of CUPTI's ABI that we use, for 12.0 and later. CUPTI only ever appends fields, so each
// struct is the oldest form, cut off after the last field that we read; never use sizeof on one to
// walk a buffer. tests/nvidia/abi_check.cpp holds all of this against NVIDIA's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warptrace::cupti {

enum class Result : std::uint32_t {
  kSuccess = 0,
  kInvalidDevice = 2,
  kMaxLimitReached = 12,
  kNotInitialized = 15,
  kMultipleSubscribers = 39,
};

enum class Kind : std::uint32_t {
  kInvalid = 0,
  kMemcpy = 1,
  kMemset = 2,
  kDriver = 4,
  kRuntime = 5,
  kDevice = 8,
  kContext = 9,
  kConcurrentKernel = 10,
  kOverhead = 17,
  kPeerMemcpy = 22,
  kUnifiedMemoryCounter = 25,
  kStream = 37,
  kMemory = 49,
  kGraphTrace = 51,
  kDecompression = 54,
};

// Set in the kind of a record that CUPTI has begun but not finished. Not in NVIDIA's headers.
constexpr std::uint32_t kUnfinishedBit = 0x80000000;

enum class Attribute : std::uint32_t {
  kZeroedBuffers = 5,
  kTimesInHostMemory = 8,
  kPerThreadBuffers = 9
};
constexpr std::uint32_t kFlushForced = 1;
constexpr std::uint32_t kSystemThreadIds = 1;
constexpr std::uint32_t kNoId = 0xFFFFFFFF;  // of a wait's stream or event

enum class CopyKind : std::uint8_t {
  kHostToDevice = 1,
  kDeviceToHost = 2,
  kHostToArray = 3,
  kArrayToHost = 4,
  kArrayToArray = 5,
  kArrayToDevice = 6,
  kDeviceToArray = 7,
  kDeviceToDevice = 8,
  kHostToHost = 9,
  kPeer = 10,
};

enum class MemoryKind : std::uint8_t {
  kPageable = 1,
  kPinned = 2,
  kDevice = 3,
  kArray = 4,
  kManaged = 5,
  kDeviceStatic = 6,
  kManagedStatic = 7,
};

enum class StreamFlag : std::uint32_t { kDefault = 1, kNonBlocking = 2, kNull = 3 };

enum class OverheadKind : std::uint32_t {
  kDriverCompiler = 1,
  kBufferFlush = 1 << 16,
  kModuleLoading = 4 << 16,
  kLazyFunctionLoading = 5 << 16,
  kCommandBufferFull = 6 << 16,
};

enum class CounterKind : std::uint32_t {
  kHostToDevice = 1,
  kDeviceToHost = 2,
  kDeviceToDevice = 8,
};

constexpr std::uint32_t kObjectThread = 2;
constexpr std::uint32_t kMemoryRelease = 2;
constexpr std::uint32_t kScopeAllDevices = 2;

struct Kernel {
  Kind kind;
  std::uint16_t cache_and_shared_config;
  std::uint16_t registers;
  std::array<std::uint32_t, 2> global_cache_config;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t completed;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t static_shared;
  std::uint32_t dynamic_shared;
  std::uint32_t local_per_thread;
  std::uint32_t local_total;
  std::uint32_t correlation;
  std::int64_t grid_id;
  const char* name;
  std::array<std::uint64_t, 4> unused_1;
  std::uint64_t graph_node;
  std::uint32_t shared_limit_config;
  std::uint32_t graph;
  std::array<std::uint64_t, 2> unused_2;
  std::array<std::uint32_t, 3> cluster;
};

struct Memcpy {
  Kind kind;
  CopyKind copy_kind;
  MemoryKind from;
  MemoryKind to;
  std::uint8_t flags;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t correlation;
  std::array<std::uint64_t, 2> unused;
  std::uint64_t graph_node;
  std::uint32_t graph;
};

// From 12.8 on.
struct BatchedMemcpy {
  Memcpy copy;
  std::uint64_t unused;
  std::uint64_t count;
};

struct Decompression {
  Kind kind;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::array<std::uint32_t, 2> unused;
  std::uint32_t correlation;
  std::uint32_t count;
  std::uint64_t bytes;  // compressed
  void* reserved;
  std::uint64_t start;
  std::uint64_t end;
};

struct PeerMemcpy {
  Kind kind;
  CopyKind copy_kind;
  MemoryKind from;
  MemoryKind to;
  std::uint8_t flags;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t from_device;
  std::uint32_t from_context;
  std::uint32_t to_device;
  std::uint32_t to_context;
  std::uint32_t correlation;
  void* reserved;
  std::uint64_t graph_node;
  std::uint32_t graph;
};

struct Memset {
  Kind kind;
  std::uint32_t value;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t correlation;
  std::uint16_t flags;
  std::uint16_t memory_kind;
  void* reserved;
  std::uint64_t graph_node;
  std::uint32_t graph;
};

struct GraphTrace {
  Kind kind;
  std::uint32_t correlation;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t graph;
  std::uint32_t context;
  std::uint32_t stream;
};

struct UnifiedMemoryCounter {
  Kind kind;
  CounterKind counter;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t address;
  std::uint32_t from_device;
  std::uint32_t to_device;
};

struct Api {
  Kind kind;
  std::uint32_t callback_id;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t process;
  std::uint32_t thread;
  std::uint32_t correlation;
  std::uint32_t result;
};

struct Memory {
  Kind kind;
  std::uint32_t operation;
  std::uint32_t memory_kind;
  std::uint32_t correlation;
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t time;
  std::uint64_t program_counter;
  std::uint32_t process;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  const char* name;
  std::uint32_t is_async;
  std::uint32_t padding;
  std::uint32_t pool_type;
  std::uint64_t pool_address;
  std::uint64_t pool_release_threshold;
  std::uint64_t pool_bytes;  // of a local pool
};

constexpr std::uint32_t kLocalPool = 1;

struct Overhead {
  Kind kind;
  OverheadKind overhead;
  std::uint32_t object_kind;
  std::uint32_t process;
  std::uint32_t thread;
  std::uint32_t unused;
  std::uint64_t start;
  std::uint64_t end;
};

using Uuid = std::array<std::uint8_t, 16>;

struct Device {
  Kind kind;
  std::uint32_t flags;
  std::uint64_t memory_kilobytes_per_second;
  std::uint64_t memory_bytes;
  std::array<std::uint32_t, 2> cache_sizes;
  std::uint32_t warp_size;
  std::uint32_t clock_khz;
  std::uint32_t copy_engines;
  std::uint32_t multiprocessors;
  std::uint32_t instructions_per_cycle;
  std::uint32_t warps_per_multiprocessor;
  std::uint32_t blocks_per_multiprocessor;
  std::uint32_t shared_per_multiprocessor;
  std::uint32_t registers_per_multiprocessor;
  std::array<std::uint32_t, 9> block_and_grid_limits;
  std::uint32_t compute_major;
  std::uint32_t compute_minor;
  std::uint32_t id;
  std::uint32_t ecc_enabled;
  Uuid uuid;
  const char* name;
  std::uint8_t is_visible;
  std::uint8_t is_mig;
  std::array<std::uint8_t, 14> unused;
  Uuid mig_uuid;
};

struct Context {
  Kind kind;
  std::uint32_t context;
  std::uint32_t device;
  std::uint16_t api;
  std::uint16_t null_stream;
};

// From 12.4 on.
struct GreenContext {
  Context context;
  std::uint32_t parent;
  std::uint8_t is_green;
  std::uint8_t unused;
  std::uint16_t multiprocessors;
};

struct Stream {
  Kind kind;
  std::uint32_t context;
  std::uint32_t stream;
  std::int32_t priority;
  StreamFlag flag;
};

struct CounterConfig {
  std::uint32_t scope;
  CounterKind counter;
  std::uint32_t device;
  std::uint32_t enable;
};

enum class Domain : std::uint32_t { kDriver = 1, kRuntime = 2, kResource = 3, kState = 6 };

constexpr std::uint32_t kContextCreated = 1;
constexpr std::uint32_t kContextEnding = 2;
constexpr std::uint32_t kGraphNodeCreated = 13;
constexpr std::uint32_t kGraphNodeCloned = 20;
constexpr std::uint32_t kFatalError = 1;
constexpr std::uint32_t kApiEnter = 0;
constexpr std::uint32_t kApiExit = 1;

// Stream handles that are no addresses.
constexpr std::uintptr_t kLegacyStream = 1;
constexpr std::uintptr_t kPerThreadStream = 2;

struct CallbackData {
  std::uint32_t site;
  const char* function;
  const void* arguments;
  const std::uint32_t* result;  // at the exit
  const char* kernel;           // of a launch
  void* context;
  std::uint32_t context_id;
  std::uint64_t* shared_with_exit;
  std::uint32_t correlation;
};

struct ResourceData {
  void* context;
  void* stream;
  void* descriptor;
};

struct GraphData {
  std::array<void*, 2> graphs;
  void* node;
  void* original_node;
};

struct StateData {
  Result result;
  const char* message;
};

using Subscriber = void*;
using Callback = void (*)(void* user, Domain domain, std::uint32_t id, const void* data);
using BufferRequested = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* records);
using BufferCompleted = void (*)(void* context, std::uint32_t stream, std::uint8_t* buffer,
                                 std::size_t size, std::size_t valid_size);
using Timestamp = std::uint64_t (*)();

}  // namespace warptrace::cupti

// A stand-in for libcupti, built once for each STANDIN_CUPTI_VERSION.
//   STANDIN_CUPTI=silent    it records calls but no GPU work, like a CUPTI older than its GPU
//                =refuses   it does not start, like a CUPTI newer than its driver
//                =crashes   asking for its version ends the process, like CUPTI 13.2 without a
//                driver =mig       its GPU is a MIG instance
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "base/clock_pair.h"
#include "base/system.h"
#include "standin/activity.h"
#include "standin/tool.h"

namespace {

using namespace warptrace::cupti;
using standin::GpuWork;
using warptrace::monotonic_time;

constexpr std::array<std::string_view, 14> kCallNames = {
    "<invalid>",       "cuLaunchKernel",  "cuGraphLaunch",           "cuCtxSynchronize",
    "cuMemAlloc_v2",   "cuMemFree_v2",    "cuStreamSynchronize",     "cuMemcpyHtoD_v2",
    "cuMemcpyDtoH_v2", "cuCtxSetCurrent", "cuStreamBeginCapture_v2", "cuStreamEndCapture",
    "cuProfilerStart", "cuProfilerStop"};

std::uint32_t id_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::ranges::find(kCallNames, name) - kCallNames.begin());
}

class Cupti : public standin::Tool {
 public:
  standin::ActivityBuffers buffers;
  Callback callback = nullptr;
  std::array<std::atomic<bool>, 64> kinds{};
  std::array<std::atomic<bool>, kCallNames.size()> traced_calls{};
  std::array<std::atomic<bool>, kCallNames.size()> call_callbacks{};
  Timestamp clock = nullptr;
  std::int64_t clock_offset = 0;
  static inline thread_local std::uint64_t call_start = 0;
  bool system_thread_ids = false;

  bool is_on(Kind kind) const { return kinds.at(static_cast<std::size_t>(kind)); }
  std::uint64_t stamp(std::int64_t time) const {
    return static_cast<std::uint64_t>(time + clock_offset);
  }

  // As the real one was seen to, it misses the exit of a call whose callback is switched off
  // meanwhile, and takes the thread's later calls for nested ones.
  static inline thread_local bool missed_an_exit = false;
  bool is_within_a_call() const override { return missed_an_exit; }

  void call_begins(const CallbackData& call) override {
    if (clock != nullptr) call_start = clock();
    if (!call_callbacks.at(id_of(call.function))) return;
    callback(nullptr, Domain::kDriver, id_of(call.function), &call);
    missed_an_exit |= !call_callbacks.at(id_of(call.function));
  }

  void call_ends(const CallbackData& call) override {
    const char* name = call.function;
    if (call_callbacks.at(id_of(name))) callback(nullptr, Domain::kDriver, id_of(name), &call);
    if (missed_an_exit || (!is_on(Kind::kDriver) && !traced_calls.at(id_of(name)))) return;
    buffers.add(
        Api{.kind = Kind::kDriver,
            .callback_id = id_of(name),
            .start = call_start,
            .end = clock(),
            .thread = system_thread_ids ? warptrace::thread_id() : warptrace::thread_handle(),
            .correlation = call.correlation,
            .result = *call.result});
  }

  void queued(const GpuWork& work) override {
    if (!is_on(work.kind) || silent_) return;
    if (work.kind == Kind::kMemcpy) {
      const MemoryKind host = work.pinned ? MemoryKind::kPinned : MemoryKind::kPageable;
      add(Memcpy{.kind = work.kind,
                 .copy_kind = work.to_device ? CopyKind::kHostToDevice : CopyKind::kDeviceToHost,
                 .from = work.to_device ? host : MemoryKind::kDevice,
                 .to = work.to_device ? MemoryKind::kDevice : host,
                 .bytes = work.bytes},
          work);
    } else {
      add(Kernel{.kind = work.kind,
                 .registers = 16,
                 .grid = {2, 1, 1},
                 .block = {32, 1, 1},
                 .name = work.name,
                 .graph_node = work.graph_node},
          work);
    }
  }

  void graph_queued(const std::vector<GpuWork>& nodes) override {
    if (is_on(Kind::kGraphTrace)) {
      GpuWork whole = nodes.back();
      whole.start = nodes.front().start;
      add(GraphTrace{.kind = Kind::kGraphTrace, .graph = 2}, whole);
      return;
    }
    for (const GpuWork& node : nodes) queued(node);
  }

  void node_created(std::uint64_t id, std::uint64_t copy_of) override {
    GraphData graph{.node = &id, .original_node = &copy_of};
    const ResourceData data{.descriptor = &graph};
    callback(nullptr, Domain::kResource, copy_of == 0 ? kGraphNodeCreated : kGraphNodeCloned,
             &data);
  }

  void stream_created(std::uint32_t id, bool non_blocking) override {
    if (!is_on(Kind::kStream)) return;
    buffers.add(Stream{.kind = Kind::kStream,
                       .context = 1,
                       .stream = id,
                       .flag = non_blocking ? StreamFlag::kNonBlocking : StreamFlag::kDefault});
  }

  void allocated(const CallbackData& call, std::uint64_t address, std::uint64_t bytes,
                 bool released) override {
    if (!is_on(Kind::kMemory)) return;
    buffers.add(Memory{.kind = Kind::kMemory,
                       .operation = released ? kMemoryRelease : 1,
                       .memory_kind = static_cast<std::uint32_t>(MemoryKind::kDevice),
                       .correlation = call.correlation,
                       .address = address,
                       .bytes = bytes,
                       .time = stamp(monotonic_time()),
                       .context = 1});
  }

 private:
  template <class Record>
  void add(Record record, const GpuWork& work) {
    record.start = stamp(work.start);
    record.end = stamp(work.end);
    record.context = 1;
    record.stream = work.stream;
    record.correlation = work.correlation;
    buffers.add(record, work.end);
  }

  bool silent_ = warptrace::environment("STANDIN_CUPTI") == "silent";
};

Cupti& cupti() {
  static Cupti& instance = *new Cupti;
  return instance;
}

template <class T, class Value>
Result set(T& target, Value value) {
  target = value;
  return Result::kSuccess;
}

constexpr auto kInvalidParameter = static_cast<Result>(1);

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose these names

WARPTRACE_EXPORT Result cuptiGetVersion(std::uint32_t* version) {
  if (warptrace::environment("STANDIN_CUPTI") == "crashes") std::abort();
  return set(*version, STANDIN_CUPTI_VERSION);
}
WARPTRACE_EXPORT Result cuptiGetResultString(Result /*result*/, const char** text) {
  return set(*text, "CUPTI_ERROR_NOT_INITIALIZED");
}
WARPTRACE_EXPORT Result cuptiGetGraphNodeId(const std::uint64_t* node, std::uint64_t* id) {
  return set(*id, *node);
}
WARPTRACE_EXPORT Result cuptiSetThreadIdType(std::uint32_t type) {
  return set(cupti().system_thread_ids, type == kSystemThreadIds);
}
WARPTRACE_EXPORT Result cuptiActivitySetAttribute(Attribute attribute, std::size_t* /*size*/,
                                                  void* /*value*/) {
  if (attribute != Attribute::kPerThreadBuffers) return Result::kSuccess;
  return STANDIN_CUPTI_VERSION < 21 ? kInvalidParameter : set(cupti().buffers.per_thread, true);
}
WARPTRACE_EXPORT Result cuptiActivityConfigureUnifiedMemoryCounter(CounterConfig* /*config*/,
                                                                   std::uint32_t /*count*/) {
  return kInvalidParameter;
}
WARPTRACE_EXPORT Result cuptiActivityDisable(Kind kind) {
  return set(cupti().kinds.at(static_cast<std::size_t>(kind)), false);
}

WARPTRACE_EXPORT Result cuptiGetCallbackName(Domain domain, std::uint32_t id, const char** name) {
  if (domain != Domain::kDriver || id >= kCallNames.size()) return kInvalidParameter;
  return set(*name, kCallNames[id].data());
}

WARPTRACE_EXPORT Result cuptiSubscribe(Subscriber* subscriber, Callback callback, void* /*user*/) {
  if (warptrace::environment("STANDIN_CUPTI") == "refuses") return Result::kNotInitialized;
  if (cupti().callback != nullptr) return Result::kMultipleSubscribers;
  cupti().callback = callback;
  standin_attach(&cupti());
  return set(*subscriber, &cupti());
}

WARPTRACE_EXPORT Result cuptiEnableCallback(std::uint32_t on, Subscriber /*subscriber*/,
                                            Domain domain, std::uint32_t id) {
  return domain == Domain::kDriver ? set(cupti().call_callbacks.at(id), on != 0) : Result::kSuccess;
}

WARPTRACE_EXPORT Result cuptiActivityRegisterTimestampCallback(Timestamp clock) {
  cupti().clock = clock;
  const auto [theirs, ours] = warptrace::read_together(clock, monotonic_time);
  return set(cupti().clock_offset, theirs - ours);
}

WARPTRACE_EXPORT Result cuptiActivityRegisterCallbacks(BufferRequested request,
                                                       BufferCompleted complete) {
  cupti().buffers.request = request;
  return set(cupti().buffers.complete, complete);
}

WARPTRACE_EXPORT Result cuptiActivityEnable(Kind kind) {
  if (kind == Kind::kDevice) {
    cupti().buffers.add(Device{
        .kind = kind,
        .memory_bytes = std::uint64_t{8} << 30,
        .multiprocessors = 4,
        .compute_major = 9,
        .uuid = {0xAB, 0xCD, 0xEF, 0x01, 0x23},
        .name = "Stand-in GPU",
        .is_visible = 1,
        .is_mig = static_cast<std::uint8_t>(warptrace::environment("STANDIN_CUPTI") == "mig"),
        .mig_uuid = {0x77}});
  } else if (kind == Kind::kContext) {
    cupti().buffers.add(
        Context{.kind = kind, .context = 1, .null_stream = standin::kDefaultStream});
  }
  return set(cupti().kinds.at(static_cast<std::size_t>(kind)), true);
}

#if STANDIN_CUPTI_VERSION >= 23
WARPTRACE_EXPORT Result cuptiActivityEnableRuntimeApi(std::uint32_t /*id*/, std::uint8_t /*on*/) {
  return kInvalidParameter;
}
WARPTRACE_EXPORT Result cuptiActivityEnableDriverApi(std::uint32_t id, std::uint8_t on) {
  return set(cupti().traced_calls.at(id), on != 0);
}
#endif

WARPTRACE_EXPORT Result cuptiActivityFlushAll(std::uint32_t flags) {
  cupti().buffers.flush(flags == kFlushForced);
  return Result::kSuccess;
}

WARPTRACE_EXPORT Result cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_size,
                                                   std::uint8_t** record) {
  const auto size_at = [](const std::uint8_t* place) {
    return standin::record_size(*reinterpret_cast<const std::uint32_t*>(place));
  };
  std::uint8_t* next = *record == nullptr ? buffer : *record + size_at(*record);
  if (next >= buffer + valid_size) return Result::kMaxLimitReached;
  return size_at(next) == 0 ? kInvalidParameter : set(*record, next);
}

WARPTRACE_EXPORT Result cuptiActivityGetNumDroppedRecords(void* /*context*/,
                                                          std::uint32_t /*stream*/,
                                                          std::size_t* dropped) {
  return set(*dropped, cupti().buffers.take_dropped());
}

// NOLINTEND(readability-identifier-naming)

std::uint64_t standin::cupti_time(std::int64_t monotonic) { return ::cupti().stamp(monotonic); }

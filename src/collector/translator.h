#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/buffer_pool.h"
#include "collector/call_catalog.h"
#include "collector/outbox.h"
#include "collector/window.h"
#include "nvidia/cupti_abi.h"
#include "nvidia/versions.h"

namespace warptrace {

// What is added to the trace's time to give CUPTI's, which must never be 0 or negative.
constexpr Time kCuptiEpoch = Time{1} << 40;

// Turns CUPTI's records into rows. It joins nothing and calls nothing in CUPTI.
class Translator {
 public:
  using StackOfCall = std::function<StackId(std::uint32_t correlation)>;

  Translator(Outbox& outbox, const Window& window, const CallCatalog& calls,
             const TraceClock& clock, CudaVersion version, StackOfCall stack_of_call)
      : outbox_(outbox),
        window_(window),
        calls_(calls),
        clock_(clock),
        version_(version),
        stack_of_call_(std::move(stack_of_call)) {}

  // To be called before the records of each buffer.
  void start_buffer(Borrower borrower);

  void add(cupti::Kind kind, const void* record);

  // Notes an operation as running, unless its stream has an earlier one.
  void add_unfinished(cupti::Kind kind, const void* record);

  // Repeats the devices, so that losing the chunk that first named them does no harm.
  void describe_devices();

  static bool is_work_or_call(cupti::Kind kind, const void* record);
  static bool lacks_end_time(cupti::Kind kind, const void* record);

  // It changes if what is taken from an event does.
  static std::uint64_t fingerprint(cupti::Kind kind, const void* record);

  bool saw_managed_memory() const { return saw_managed_memory_; }
  Outbox& builder() { return outbox_; }

 private:
  template <class Record>
  Operation operation_from(const Record& record);
  template <class Record>
  void add_operation(const Record& record);

  Work work_of(const cupti::Kernel& record);
  void add_migration(const cupti::UnifiedMemoryCounter& record);
  void add_call(cupti::Domain domain, const cupti::Api& record);
  void add_allocation(const cupti::Memory& record);
  void add_overhead(const cupti::Overhead& record);
  void add_device(const cupti::Device& record);
  void add_stream(const cupti::Stream& record);
  void add_context(const cupti::Context& record);

  bool are_usable(std::uint64_t start, std::uint64_t end) const;
  StringId name_at(const char* name);
  Index stream_row(std::uint32_t device, std::uint32_t context, std::uint32_t id);
  Index thread_row(std::uint32_t thread);

  struct KnownDevice {
    DeviceProperties properties;
    std::string name;
    std::string uuid;
    std::string parent_uuid;
  };
  void describe(const KnownDevice& device);

  Outbox& outbox_;
  const Window& window_;
  const CallCatalog& calls_;
  const TraceClock& clock_;
  CudaVersion version_;  // of the CUPTI whose records these are
  StackOfCall stack_of_call_;
  std::vector<KnownDevice> devices_;
  std::unordered_map<std::uint32_t, std::uint32_t> tid_by_handle_;
  bool saw_managed_memory_ = false;

  // These hold for one buffer: CUPTI may reuse a name's address once its module is unloaded.
  std::array<std::pair<const char*, StringId>, 256> recent_names_{};
  std::pair<std::uint32_t, Index> recent_thread_;
  std::pair<Stream, Index> recent_stream_;
  Time now_ = 0;
};

}  // namespace warptrace

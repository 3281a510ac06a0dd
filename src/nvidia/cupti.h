#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/library.h"
#include "nvidia/cupti_abi.h"
#include "nvidia/versions.h"

namespace warptrace::cupti {

// A loaded CUPTI. Functions marked optional are null in versions that lack them.
struct Functions {
  // Throws Error if the file cannot be loaded or is no CUPTI that we can use.
  explicit Functions(const std::string& file);

  std::string describe(Result result) const;

  // The size of this library's records of `kind`, or 0 if it has none.
  std::size_t record_size(std::uint32_t kind) const;

  Library library;
  std::string path;
  CudaVersion version;

  Result (*get_result_string)(Result, const char**) = nullptr;
  Result (*get_callback_name)(Domain, std::uint32_t id, const char**) = nullptr;
  Result (*subscribe)(Subscriber*, Callback, void* user) = nullptr;
  Result (*enable_callback)(std::uint32_t on, Subscriber, Domain, std::uint32_t id) = nullptr;
  Result (*get_graph_node_id)(void* node, std::uint64_t* id) = nullptr;
  Result (*set_thread_id_type)(std::uint32_t type) = nullptr;
  Result (*set_attribute)(Attribute, std::size_t* size, void* value) = nullptr;
  Result (*register_clock)(Timestamp) = nullptr;
  Result (*register_buffers)(BufferRequested, BufferCompleted) = nullptr;
  Result (*enable)(Kind) = nullptr;
  Result (*disable)(Kind) = nullptr;
  Result (*configure_counters)(CounterConfig*, std::uint32_t count) = nullptr;
  Result (*flush)(std::uint32_t flags) = nullptr;
  Result (*next_record)(std::uint8_t* buffer, std::size_t valid_size, void** record) = nullptr;
  Result (*take_dropped_count)(void* context, std::uint32_t stream, std::size_t*) = nullptr;

  // Optional.
  Result (*enable_and_dump)(Kind) = nullptr;
  Result (*enable_runtime_call)(std::uint32_t id, std::uint8_t on) = nullptr;
  Result (*enable_driver_call)(std::uint32_t id, std::uint8_t on) = nullptr;
  Result (*get_context_id)(void* context, std::uint32_t* id) = nullptr;
  Result (*get_stream_id)(void* context, void* stream, std::uint8_t is_per_thread,
                          std::uint32_t* id) = nullptr;
};

}  // namespace warptrace::cupti

#include "nvidia/cupti.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace warptrace::cupti {

Functions::Functions(const std::string& file) : library(file), path(file) {
  const auto require = [this](auto& function, const char* name) {
    if (library.bind(function, name)) return;
    library.unload();
    throw Error(concat("it has no ", name));
  };
  Result (*get_version)(std::uint32_t*) = nullptr;
  require(get_version, "cuptiGetVersion");
  std::uint32_t api_version = 0;
  get_version(&api_version);
  version = cuda_version_of_cupti(api_version);

  require(get_result_string, "cuptiGetResultString");
  require(get_callback_name, "cuptiGetCallbackName");
  require(subscribe, "cuptiSubscribe");
  require(enable_callback, "cuptiEnableCallback");
  require(get_graph_node_id, "cuptiGetGraphNodeId");
  require(set_thread_id_type, "cuptiSetThreadIdType");
  require(set_attribute, "cuptiActivitySetAttribute");
  require(register_clock, "cuptiActivityRegisterTimestampCallback");
  require(register_buffers, "cuptiActivityRegisterCallbacks");
  require(enable, "cuptiActivityEnable");
  require(disable, "cuptiActivityDisable");
  require(configure_counters, "cuptiActivityConfigureUnifiedMemoryCounter");
  require(flush, "cuptiActivityFlushAll");
  require(next_record, "cuptiActivityGetNextRecord");
  require(take_dropped_count, "cuptiActivityGetNumDroppedRecords");

  library.bind(enable_and_dump, "cuptiActivityEnableAndDump");
  library.bind(enable_runtime_call, "cuptiActivityEnableRuntimeApi");
  library.bind(enable_driver_call, "cuptiActivityEnableDriverApi");
  library.bind(get_context_id, "cuptiGetContextId");
  library.bind(get_stream_id, "cuptiGetStreamIdEx");
}

std::string Functions::describe(Result result) const {
  const char* name = nullptr;
  get_result_string(result, &name);
  return name != nullptr ? name : concat("CUPTI error ", static_cast<std::uint32_t>(result));
}

// Records carry no length and grow from version to version, so ask the library: in a buffer whose
// every word says `kind`, its second record starts where the first one ends.
std::size_t Functions::record_size(std::uint32_t kind) const {
  std::vector<std::uint64_t> words(512, kind);
  auto* buffer = reinterpret_cast<std::uint8_t*>(words.data());
  void* record = nullptr;
  for (int step = 0; step < 2; ++step) {
    if (next_record(buffer, words.size() * sizeof words[0], &record) != Result::kSuccess) return 0;
  }
  return static_cast<std::size_t>(static_cast<std::uint8_t*>(record) - buffer);
}

}  // namespace warptrace::cupti

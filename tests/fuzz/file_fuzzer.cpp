// Any bytes as a file. The seeds decide which reader it explores.
#include "formats/import.h"
#include "trace/trace_builder.h"
#include "use_trace.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warptrace;
  TraceBuilder builder;
  try {
    Input input(std::string_view(reinterpret_cast<const char*>(data), size));
    import_trace(input, builder);
  } catch (const Error&) {
    return 0;
  }
  use_trace(std::move(builder).finish());
  return 0;
}

// The library's exports. The driver's or NVTX's may be called first, and NVTX's many times.
#include "base/export.h"
#include "collector/collector.h"
#include "collector/guard.h"
#include "collector/nvtx_hooks.h"

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose these names

// The driver calls this while it initialises. Whatever happens to us, the program must go on.
WARPTRACE_EXPORT int InitializeInjection() {
  warptrace::guarded([] {
    if (warptrace::Collector* collector = warptrace::Collector::instance())
      collector->start_tracing();
  });
  return 1;
}

WARPTRACE_EXPORT int InitializeInjectionNvtx2(warptrace::nvtx::GetExportTable get_table) {
  return warptrace::attach_to_nvtx(get_table) ? 1 : 0;
}

WARPTRACE_EXPORT int InitializeInjectionNvtxExtension(const warptrace::nvtx::Extension* extension) {
  if (extension != nullptr) warptrace::attach_to_nvtx_extension(*extension);
  return 1;
}

// NOLINTEND(readability-identifier-naming)

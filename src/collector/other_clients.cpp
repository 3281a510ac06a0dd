#include "collector/other_clients.h"

#include <algorithm>
#include <array>

#include "base/paths.h"
#include "base/text.h"
#include "collector/guard.h"

namespace warptrace {
namespace {

void (*report_other_client)(std::string message) = nullptr;

std::string profiler_in(const std::string& library) {
  if (contains(library, "torch")) return "torch.profiler";
  return contains(library, "xla") || contains(library, "jax") ? "jax.profiler" : library;
}

// It stands in for functions of any signature, which the calling conventions allow.
cupti::Result refuse_other_client() {
  const void* caller = __builtin_return_address(0);
  guarded([caller] {
    report_other_client(
        concat("The program's own profiler (",
               profiler_in(file_name(module_at(reinterpret_cast<std::uintptr_t>(caller)).path)),
               ") also wanted CUPTI, which serves one tool at a time. warptrace recorded, and that "
               "profiler saw no GPU work. Switch it off, or run it without warptrace."));
  });
  return cupti::Result::kMultipleSubscribers;
}

void* refusal_for(std::string_view function) {
  return changes_cupti_state(function) ? reinterpret_cast<void*>(&refuse_other_client) : nullptr;
}

}  // namespace

// By their beginnings, so that the _v2 forms and later additions are covered.
bool changes_cupti_state(std::string_view function) {
  constexpr std::array kChanging = {
      "cuptiSubscribe",      "cuptiUnsubscribe",     "cuptiFinalize",
      "cuptiEnable",         "cuptiSetThreadIdType", "cuptiActivityRegister",
      "cuptiActivityEnable", "cuptiActivityDisable", "cuptiActivityConfigure",
      "cuptiActivitySet",    "cuptiActivityFlush",   "cuptiActivityGetNumDropped"};
  return function.starts_with("cupti") && std::ranges::any_of(kChanging, [&](const char* start) {
           return function.starts_with(start);
         });
}

void shut_out_other_clients(const cupti::Functions& cupti, void (*report)(std::string message)) {
  report_other_client = report;
  hook_exports(reinterpret_cast<void*>(cupti.subscribe), refusal_for);
  hook_imports(refusal_for);
}

}  // namespace warptrace

#include "collector/call_catalog.h"

#include "base/text.h"
#include "trace/records.h"

namespace warptrace {
namespace {

constexpr std::uint32_t kIdsPerDomain = 2048;  // CUDA 13.0 uses about 850

}  // namespace

CallCatalog::CallCatalog(const cupti::Functions& cupti, CallDetail detail) {
  for (const cupti::Domain domain : {cupti::Domain::kDriver, cupti::Domain::kRuntime}) {
    for (std::uint32_t id = 0; id < kIdsPerDomain; ++id) {
      const char* full_name = nullptr;
      const bool exists =
          id != 0 && cupti.get_callback_name(domain, id, &full_name) == cupti::Result::kSuccess &&
          full_name != nullptr && full_name[0] != '<';
      const std::string_view name = exists ? plain_call_name(full_name) : "";
      Entry entry{.domain = domain, .id = id, .name = name, .kind = classify_call(name)};
      entry.is_recorded = detail == CallDetail::kAll
                              ? exists
                              : entry.is_essential() && detail != CallDetail::kNoCalls;
      entry.is_per_thread = exists && contains(full_name, "_ptsz");
      entries_.push_back(entry);
    }
  }
}

std::uint32_t CallCatalog::index_of(cupti::Domain domain, std::uint32_t id) {
  if (id >= kIdsPerDomain) return kNone;
  return domain == cupti::Domain::kDriver ? id : kIdsPerDomain + id;
}

}  // namespace warptrace

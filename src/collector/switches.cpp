#include "collector/switches.h"

#include <array>

#include "base/text.h"

namespace warptrace {
namespace {

using cupti::Kind;
using cupti::Result;
using Extra = Switches::Extra;

unsigned bit_of(Extra extra) { return 1U << static_cast<unsigned>(extra); }

}  // namespace

Extra Switches::extra_for(std::string_view call) {
  constexpr std::pair<std::string_view, Extra> kTriggers[] = {
      // The ways to reach another GPU's memory, apart from having a second context.
      {"cu*Peer*", Extra::kPeerCopies},         {"cuIpcOpenMemHandle", Extra::kPeerCopies},
      {"cuMem*Import*", Extra::kPeerCopies},    {"cuMem*SetAccess", Extra::kPeerCopies},
      {"cuMemAllocManaged", Extra::kMigration}, {"cuMemBatchDecompress*", Extra::kDecompression},
  };
  for (const auto& [pattern, extra] : kTriggers) {
    if (!call.starts_with("cuda") && matches_wildcard(call, pattern)) return extra;
  }
  return Extra::kNothing;
}

void Switches::start_descriptions() {
  for (const auto& [kind, what] : {std::pair(Kind::kDevice, "devices"),
                                   {Kind::kContext, "contexts"},
                                   {Kind::kStream, "stream flags"}}) {
    // A late start has missed their making.
    if (!settings_.standby || cupti_.enable_and_dump == nullptr ||
        cupti_.enable_and_dump(kind) != Result::kSuccess)
      switch_kind(kind, true, what);
  }
  if (settings_.standby) want(Extra::kPeerCopies);
  switch_kind(Kind::kMemory, true, "allocations");
  // CUPTI accepts a choice of calls later too, but then records none of them.
  if (chooses_calls()) switch_chosen_calls(true);
}

// At first, each thread waits until they are on, or its launch would be missed.
void Switches::start_events() {
  if (stopped_) return;
  std::call_once(started_, [this] { switch_events(true); });
  if (on_ || !settings_.standby) return;
  if (const std::unique_lock lock(switching_, std::try_to_lock); lock && !on_) switch_events(true);
}

// 13.0 before its first update can deadlock when kernel tracing is switched off.
bool Switches::can_switch_off() const { return cupti_.version != CudaVersion{.major = 13}; }

void Switches::rest_events() {
  const std::lock_guard lock(switching_);
  if (on_ && can_switch_off()) switch_events(false);
}

void Switches::stop_events() {
  if (stopped_.exchange(true) || !can_switch_off()) return;
  if (on_) switch_events(false);
  if (chooses_calls()) switch_chosen_calls(false);
}

// If this races with start_events(), at least one of them sees the other; both do no harm.
void Switches::want(Extra extra) {
  if (extra == Extra::kNothing || (wanted_.fetch_or(bit_of(extra)) & bit_of(extra)) != 0) return;
  if (extra == Extra::kMigration) {
    if (!stopped_) start_migration();
  } else if (on_) {
    switch_extra(extra, true);
  }
}

void Switches::switch_extra(Extra extra, bool on) {
  if (extra == Extra::kPeerCopies) switch_kind(Kind::kPeerMemcpy, on, "peer copies");
  if (extra == Extra::kDecompression) switch_kind(Kind::kDecompression, on, "decompression");
}

void Switches::switch_kind(Kind kind, bool on, const char* what) {
  const Result result = on ? cupti_.enable(kind) : cupti_.disable(kind);
  if (!on || result == Result::kSuccess) return;
  report_("cupti-error", concat("CUPTI ", cupti_.version.text(), " refused to record ", what, " (",
                                cupti_.describe(result), "). Try another CUPTI with --cupti."));
}

void Switches::switch_events(bool on) {
  on_ = on;
  if (settings_.calls != CallDetail::kNoCalls && !chooses_calls()) {
    switch_kind(Kind::kRuntime, on, "runtime calls");
    switch_kind(Kind::kDriver, on, "driver calls");
  }
  if (settings_.graphs == GraphDetail::kWhole) switch_kind(Kind::kGraphTrace, on, "graphs");
  switch_kind(Kind::kConcurrentKernel, on, "kernels");
  switch_kind(Kind::kMemcpy, on, "copies");
  switch_kind(Kind::kMemset, on, "memsets");
  switch_kind(Kind::kOverhead, on, "its own overhead");
  for (const Extra extra : {Extra::kPeerCopies, Extra::kDecompression}) {
    if ((wanted_ & bit_of(extra)) != 0) switch_extra(extra, on);
  }
}

// Tracing only the calls that matter saves about 0.6 us a launch. Before 12.5 it is all or none,
// and so it is once CUDA has started.
bool Switches::chooses_calls() const {
  return !settings_.standby && settings_.calls == CallDetail::kLaunches &&
         cupti_.enable_runtime_call != nullptr && cupti_.enable_driver_call != nullptr;
}

void Switches::switch_chosen_calls(bool on) {
  for (const CallCatalog::Entry& call : calls_.entries()) {
    if (!call.is_essential()) continue;
    (call.domain == cupti::Domain::kDriver ? cupti_.enable_driver_call
                                           : cupti_.enable_runtime_call)(call.id, on ? 1 : 0);
  }
}

void Switches::start_migration() {
  using enum cupti::CounterKind;
  std::array<cupti::CounterConfig, 3> counters = {
      {{cupti::kScopeAllDevices, kHostToDevice, 0, 1},
       {cupti::kScopeAllDevices, kDeviceToHost, 0, 1},
       {cupti::kScopeAllDevices, kDeviceToDevice, 0, 1}}};
  Result result = cupti_.configure_counters(counters.data(), counters.size());
  if (result == Result::kSuccess) result = cupti_.enable(Kind::kUnifiedMemoryCounter);
  if (result == Result::kSuccess) return;
  report_("no-migrations",
          concat("The program uses managed memory, but this system cannot trace page migration (",
                 cupti_.describe(result), "). Its cost is inside the kernels' times."));
}

}  // namespace warptrace

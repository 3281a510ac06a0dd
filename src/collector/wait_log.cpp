#include "collector/wait_log.h"

#include <algorithm>

namespace warptrace {
namespace {

constexpr int kAbsent = -1;

// The runtime and the driver take the same arguments.
struct Signature {
  std::string_view name;
  WaitKind kind;
  int stream;
  int event;
};

constexpr Signature kSignatures[] = {
    {"StreamSynchronize", WaitKind::kHostForStream, 0, kAbsent},
    {"StreamQuery", WaitKind::kHostForStream, 0, kAbsent},
    {"EventSynchronize", WaitKind::kHostForEvent, kAbsent, 0},
    {"EventQuery", WaitKind::kHostForEvent, kAbsent, 0},
    {"StreamWaitEvent", WaitKind::kStreamForEvent, 0, 1},
    {"EventRecord", WaitKind::kUnspecified, 1, 0},
    {"EventRecordWithFlags", WaitKind::kUnspecified, 1, 0},
};

const Signature* signature_of(const CallCatalog::Entry& call) {
  const std::string_view prefix = call.domain == cupti::Domain::kRuntime ? "cuda" : "cu";
  if (!call.name.starts_with(prefix)) return nullptr;
  const auto* found =
      std::ranges::find(kSignatures, call.name.substr(prefix.size()), &Signature::name);
  return found == std::end(kSignatures) ? nullptr : found;
}

// An address may pass to a new event, which is then recorded anew before anyone waits for it.
std::uint32_t event_id(const void* event) {
  const auto address = reinterpret_cast<std::uintptr_t>(event);
  return std::max(static_cast<std::uint32_t>((address >> 4) ^ (address >> 36)), 1U);
}

}  // namespace

bool WaitLog::is_about(const CallCatalog::Entry& call) {
  return call.is_recorded && signature_of(call) != nullptr;
}

void WaitLog::add_context(void* context) {
  const std::lock_guard lock(mutex_);
  contexts_.push_back(context);
}

void WaitLog::remove_context(void* context) {
  const std::lock_guard lock(mutex_);
  std::erase(contexts_, context);
}

void WaitLog::on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  static thread_local const CallCatalog::Entry* open_call = nullptr;
  static thread_local Time start = 0;
  if (data.site == cupti::kApiEnter) {
    const bool serves_the_runtime = open_call != nullptr && open_call->domain != call.domain;
    if (serves_the_runtime) return;
    open_call = &call;
    start = clock_.now();
  } else if (open_call == &call) {
    open_call = nullptr;
    if (*data.result == 0 && window_.admits_call(data.correlation)) add(call, data, start);
  }
}

void WaitLog::add(const CallCatalog::Entry& call, const cupti::CallbackData& data, Time start) {
  const Signature& signature = *signature_of(call);
  const auto* arguments = static_cast<void* const*>(data.arguments);
  Entry entry{.wait = {.start = start,
                       .end = clock_.now(),
                       .correlation = data.correlation,
                       .kind = signature.kind},
              .stream = {.context = data.context_id, .id = kNone}};
  if (signature.event != kAbsent) entry.wait.event = event_id(arguments[signature.event]);
  if (signature.stream != kAbsent) {
    void* handle = arguments[signature.stream];
    std::optional<Stream> stream = identify(data.context, handle, call.is_per_thread);
    if (!stream) stream = identify_elsewhere(handle);
    if (!stream) return;  // the call alone still shows the wait
    entry.stream = *stream;
  }
  entries_.add(entry);
}

std::optional<Stream> WaitLog::identify(void* context, void* stream, bool is_per_thread) const {
  if (context == nullptr || cupti_.get_stream_id == nullptr || cupti_.get_context_id == nullptr)
    return std::nullopt;
  if (const auto special = reinterpret_cast<std::uintptr_t>(stream);
      special == cupti::kLegacyStream || special == cupti::kPerThreadStream) {
    stream = nullptr;
    is_per_thread = special == cupti::kPerThreadStream;
  }
  Stream found;
  if (cupti_.get_stream_id(context, stream, is_per_thread ? 1 : 0, &found.id) !=
          cupti::Result::kSuccess ||
      cupti_.get_context_id(context, &found.context) != cupti::Result::kSuccess)
    return std::nullopt;
  return found;
}

// A thread may wait for a stream of another GPU than its current one.
std::optional<Stream> WaitLog::identify_elsewhere(void* stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) <= cupti::kPerThreadStream) return std::nullopt;
  std::unique_lock lock(mutex_);
  const std::vector<void*> contexts = contexts_;
  lock.unlock();
  for (void* context : contexts) {
    if (const std::optional<Stream> found = identify(context, stream, false)) return found;
  }
  return std::nullopt;
}

void WaitLog::drain(Outbox& outbox) {
  for (auto [wait, stream] : entries_.take(outbox)) {
    wait.stream = outbox.stream(stream);
    if (wait.kind == WaitKind::kUnspecified) {
      outbox.rows().event_records.push_back({wait.correlation, wait.stream, wait.event});
    } else {
      outbox.rows().waits.push_back(wait);
    }
  }
}

}  // namespace warptrace

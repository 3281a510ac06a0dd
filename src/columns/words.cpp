#include "columns/words.h"

#include <initializer_list>

namespace warptrace {
namespace {

std::string_view pick(std::initializer_list<std::string_view> words, auto value) {
  const auto index = static_cast<std::size_t>(value);
  return index < words.size() ? words.begin()[index] : "";
}

}  // namespace

std::string_view word_for(WorkKind kind) {
  return pick({"kernel", "copy", "memset", "graph", "migration", "decompression"}, kind);
}

std::string_view word_for(CopyDirection direction) {
  return pick(
      {"", "host to device", "device to host", "device to device", "host to host", "peer to peer"},
      direction);
}

std::string_view word_for(CallFrameKind kind) {
  return pick({"python", "native", "operator", "backward"}, kind);
}

std::string_view word_for(ThreadState state) {
  return pick({"", "running", "waiting for the GIL", "collecting garbage", "asleep",
               "blocked on a file", "blocked on input", "blocked on a lock", "blocked"},
              state);
}

std::string_view word_for(MemoryKind kind) {
  return pick({"", "pageable", "pinned", "device", "managed"}, kind);
}

std::string_view word_for(RangeKind kind) {
  return pick({"push-pop", "start-end", "mark", "operator", "frame"}, kind);
}

std::string_view word_for(WaitKind kind) {
  return pick({"", "host for event", "stream for event", "host for stream", "host for device"},
              kind);
}

std::string_view word_for(StreamKind kind) {
  return pick({"", "blocking", "non-blocking", "default", "migration"}, kind);
}

std::string_view word_for(OverheadKind kind) {
  return pick({"profiler", "module loading", "compiling", "command buffer full"}, kind);
}

}  // namespace warptrace

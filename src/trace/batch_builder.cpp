#include "trace/batch_builder.h"

#include <atomic>
#include <utility>

#include "base/system.h"
#include "base/text.h"

namespace warptrace {

StringId BatchBuilder::string(std::string_view text) {
  text = text.substr(0, kLongestString);
  const std::size_t known = batch_.strings.size();
  const StringId id = strings_.intern(batch_.strings, text);
  if (id == known) string_bytes_ += sizeof(std::string) + text.size();
  return id;
}

Index BatchBuilder::thread(std::uint64_t id, std::string_view name) {
  return threads_.intern(batch_.threads, Thread{.id = id, .name = name.empty() ? 0 : string(name)});
}

StackId BatchBuilder::add_frame(CallFrame frame) {
  frame.id = ++last_frame_;
  batch_.frames.push_back(frame);
  return frame.id;
}

void BatchBuilder::add_property(std::string_view key, std::string_view value) {
  batch_.properties.push_back({.key = string(key), .value = string(value)});
}

void BatchBuilder::add_notice(std::string_view id, std::string_view message, std::uint64_t count) {
  const Notice added{.count = count, .id = string(id), .message = string(message)};
  for (Notice& notice : batch_.notices) {
    if (notice.id == added.id && notice.message == added.message) {
      notice.count += count;
      return;
    }
  }
  batch_.notices.push_back(added);
}

std::size_t BatchBuilder::bytes() const {
  return batch_.event_count() * sizeof(Operation) + batch_.works.size() * sizeof(Work) +
         batch_.frames.size() * sizeof(CallFrame) + string_bytes_;
}

void BatchBuilder::take(Batch& out) {
  std::swap(batch_, out);
  batch_.clear();
  batch_.source = out.source;
  batch_.sequence = out.sequence + 1;
  string_bytes_ = 0;
  for (Interner* interner : {&strings_, &streams_, &threads_, &works_}) interner->clear();
}

SourceId new_source_id() {
  static std::atomic<std::uint64_t> made = 0;
  return std::hash<std::string>{}(
      concat(host_name(), " ", process_id(), " ", wall_time(), " ", made++));
}

}  // namespace warptrace

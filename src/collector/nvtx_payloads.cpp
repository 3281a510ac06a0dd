#include "collector/nvtx_payloads.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <string>

namespace warptrace {
namespace {

constexpr std::uint64_t kMaxSchemas = 4096;  // later ones give no names

struct KnownSchema {
  const void* domain = nullptr;
  std::uint64_t id = 0;
  std::string name;
  std::optional<nvtx::SchemaEntry> message;  // with its offset filled in
  NcclLayout nccl;
  const KnownSchema* next = nullptr;
};

std::atomic<const KnownSchema*> newest_schema = nullptr;
std::atomic<std::uint64_t> schema_count = 0;
std::array<std::atomic<nvtx::PayloadType>, 128> payload_types;

bool is_string(const nvtx::SchemaEntry& entry) {
  return entry.type == nvtx::kTypeString || entry.type == nvtx::kTypeUtf8String;
}

struct Extent {
  std::uint64_t size = 0;  // 0 if it varies, or is not known
  std::uint64_t alignment = 1;
};

Extent extent_of(const nvtx::SchemaEntry& entry) {
  if ((entry.flags & nvtx::kEntryIsPointer) != 0 || entry.type == nvtx::kTypeRegisteredString)
    return {sizeof(void*), alignof(void*)};
  const std::uint64_t array = entry.flags & nvtx::kEntryArrayBits;
  if ((array != 0 && array != nvtx::kEntryIsFixedArray) || entry.type >= payload_types.size() ||
      (entry.flags & nvtx::kEntryIsElsewhere) != 0)
    return {};
  if (is_string(entry)) return {.size = entry.length};
  const nvtx::PayloadType type = payload_types[entry.type];
  return {type.size * (array == 0 ? 1 : entry.length), std::max<std::uint64_t>(type.alignment, 1)};
}

// Entries without an offset lie as a C compiler would put them.
void read_entries(const nvtx::Schema& schema, KnownSchema& known) {
  const auto has = [&](std::uint64_t field) { return (schema.fields & field) != 0; };
  if (!has(nvtx::kSchemaHasEntries) || schema.entries == nullptr) return;
  const std::size_t count =
      has(nvtx::kSchemaHasEntryCount) && schema.entry_count > 0 ? schema.entry_count : SIZE_MAX;
  const std::uint64_t packing =
      has(nvtx::kSchemaHasAlignment) && schema.alignment > 0 ? schema.alignment : UINT64_MAX;
  std::uint64_t end = 0;
  bool is_end_known = true;
  for (std::size_t index = 0; index < count && schema.entries[index].type != 0; ++index) {
    nvtx::SchemaEntry entry = schema.entries[index];
    const Extent extent = extent_of(entry);
    const std::uint64_t alignment = std::min(extent.alignment, packing);
    const bool is_placed = is_end_known || entry.offset != 0;
    if (entry.offset == 0) entry.offset = (end + alignment - 1) / alignment * alignment;
    if (is_placed && !known.message && (entry.flags & nvtx::kEntryIsMessage) != 0)
      known.message = entry;
    if (is_placed && entry.label != nullptr) known.nccl.add_entry(entry.label, entry.offset);
    end = entry.offset + extent.size;
    is_end_known = is_placed && extent.size > 0;
  }
}

// A pointer is followed only where the schema says in so many words that it is one.
std::string_view message_in(const nvtx::Payload& payload, const nvtx::SchemaEntry& entry) {
  if (payload.data == nullptr || entry.offset >= payload.size ||
      (entry.flags & nvtx::kEntryIsElsewhere) != 0)
    return {};
  const char* place = static_cast<const char*>(payload.data) + entry.offset;
  const std::size_t room = payload.size - entry.offset;
  const void* pointer = nullptr;
  const bool is_pointer = (entry.flags & nvtx::kEntryIsPointer) != 0;
  const bool is_registered = entry.type == nvtx::kTypeRegisteredString && !is_pointer;
  if ((is_pointer || is_registered) && room >= sizeof pointer)
    std::memcpy(static_cast<void*>(&pointer), place, sizeof pointer);
  if (is_registered && pointer != nullptr) return *static_cast<const std::string*>(pointer);

  const std::uint64_t array = entry.flags & nvtx::kEntryArrayBits;
  const bool is_terminated = array == nvtx::kEntryIsZeroTerminated;
  if (!is_string(entry) || (array > nvtx::kEntryIsFixedArray && !is_terminated)) return {};
  if (is_pointer) {
    const auto* text = static_cast<const char*>(pointer);
    if (text == nullptr) return {};
    return {text, entry.length > 0 ? strnlen(text, entry.length) : std::strlen(text)};
  }
  return {place, strnlen(place, is_terminated ? room : std::min<std::size_t>(room, entry.length))};
}

const KnownSchema* find_schema(const void* domain, std::uint64_t id) {
  const KnownSchema* schema = newest_schema;
  while (schema != nullptr && (schema->id != id || schema->domain != domain)) schema = schema->next;
  return schema;
}

}  // namespace

void learn_payload_types(const nvtx::PayloadType* types) {
  if (types == nullptr) return;
  for (std::size_t type = 1; type < std::min<std::size_t>(types[0].size, payload_types.size());
       ++type)
    payload_types[type] = types[type];
}

std::uint64_t register_payload_schema(const void* domain, const nvtx::Schema& schema) {
  const std::uint64_t number = schema_count++;
  const bool has_id = (schema.fields & nvtx::kSchemaHasId) != 0 && schema.id != 0;
  const std::uint64_t id = has_id ? schema.id : nvtx::kFirstDynamicSchemaId + number;
  if (number >= kMaxSchemas) return id;
  const bool has_name = (schema.fields & nvtx::kSchemaHasName) != 0 && schema.name != nullptr;
  auto* known = new KnownSchema{
      .domain = domain, .id = id, .name = has_name ? schema.name : "", .next = newest_schema};
  read_entries(schema, *known);
  while (!newest_schema.compare_exchange_weak(known->next, known)) continue;
  return id;
}

std::string_view name_in_payloads(const void* domain, std::span<const nvtx::Payload> payloads) {
  std::string_view schema_name;
  for (const nvtx::Payload& payload : payloads) {
    const KnownSchema* schema = find_schema(domain, payload.schema);
    if (schema == nullptr) continue;
    const std::string_view message = schema->message ? message_in(payload, *schema->message) : "";
    if (!message.empty()) return message;
    if (schema_name.empty()) schema_name = schema->name;
  }
  return schema_name;
}

NcclArguments nccl_arguments_in(const void* domain, std::span<const nvtx::Payload> payloads) {
  NcclArguments arguments;
  for (const nvtx::Payload& payload : payloads) {
    const KnownSchema* schema = find_schema(domain, payload.schema);
    if (schema != nullptr && payload.data != nullptr)
      schema->nccl.read({static_cast<const char*>(payload.data), payload.size}, arguments);
  }
  return arguments;
}

}  // namespace warptrace

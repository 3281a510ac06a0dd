#include "collector/nvtx_payloads.h"

#include <gtest/gtest.h>

#include <string>

namespace warptrace {
namespace {

constexpr std::uint64_t kChar = 1;
constexpr std::uint64_t kDouble = 2;

template <class Struct>
std::string name_of_payload(const std::vector<nvtx::SchemaEntry>& entries, const Struct& data,
                            std::size_t size = sizeof(Struct)) {
  constexpr nvtx::PayloadType kTypes[] = {{3, 4}, {1, 1}, {8, 8}};
  learn_payload_types(kTypes);
  const nvtx::Schema schema{
      .fields = nvtx::kSchemaHasName | nvtx::kSchemaHasEntries | nvtx::kSchemaHasEntryCount,
      .name = "the schema",
      .entries = entries.data(),
      .entry_count = entries.size()};
  const nvtx::Payload payload{register_payload_schema(nullptr, schema), size, &data};
  return std::string(name_in_payloads(nullptr, {&payload, 1}));
}

TEST(NvtxPayloads, FindTheMessageByNaturalAlignment) {
  const struct {
    char flag = 1;
    double loss = 0.5;
    char name[4] = {'s', 't', 'e', 'p'};
    char more = 'x';
  } data;
  const std::vector<nvtx::SchemaEntry> entries = {
      {.type = kChar},
      {.type = kDouble},
      {.flags = nvtx::kEntryIsMessage, .type = nvtx::kTypeString, .length = 4}};
  EXPECT_EQ(name_of_payload(entries, data), "step");
  EXPECT_EQ(name_of_payload(entries, data, 18), "st");
  EXPECT_EQ(name_of_payload(entries, data, 8), "the schema");
}

TEST(NvtxPayloads, FollowOnlyDeclaredPointers) {
  const std::string registered = "registered";
  const struct {
    const char* text = "pointed at";
    const std::string* handle;
  } data{.handle = &registered};
  constexpr std::uint64_t kPointer = nvtx::kEntryIsMessage | nvtx::kEntryIsPointer;
  EXPECT_EQ(name_of_payload({{.flags = kPointer, .type = nvtx::kTypeUtf8String}}, data),
            "pointed at");
  EXPECT_EQ(
      name_of_payload(
          {{.flags = nvtx::kEntryIsMessage, .type = nvtx::kTypeRegisteredString, .offset = 8}},
          data),
      "registered");
  EXPECT_EQ(name_of_payload({{.flags = nvtx::kEntryIsMessage, .type = nvtx::kTypeString}}, data),
            "the schema");
  // Behind an entry of unknown size, nothing has a known place.
  EXPECT_EQ(name_of_payload({{.type = 999}, {.flags = kPointer, .type = nvtx::kTypeString}}, data),
            "the schema");
}

}  // namespace
}  // namespace warptrace

#include "collector/wait_log.h"

#include <gtest/gtest.h>

#include <array>

#include "base/paths.h"
#include "base/system.h"

namespace warptrace {
namespace {

using cupti::Domain;
using cupti::Result;

struct FakeContext {
  std::uint32_t id;
};
struct FakeStream {
  FakeContext* context;
  std::uint32_t id;
};
constexpr std::uint32_t kLegacyId = 7;
constexpr std::uint32_t kPerThreadId = 14;

struct Waiting : testing::Test {
  Waiting() {
    library.get_context_id = [](void* context, std::uint32_t* id) {
      *id = static_cast<FakeContext*>(context)->id;
      return Result::kSuccess;
    };
    library.get_stream_id = [](void* context, void* handle, std::uint8_t per_thread,
                               std::uint32_t* id) {
      const auto* stream = static_cast<FakeStream*>(handle);
      if (stream != nullptr && stream->context != context) return Result::kMaxLimitReached;
      const std::uint32_t default_id = per_thread != 0 ? kPerThreadId : kLegacyId;
      *id = stream != nullptr ? stream->id : default_id;
      return Result::kSuccess;
    };
    log.add_context(&current);
    log.add_context(&other);
  }

  void call(
      CallCatalog::Entry entry, std::array<void*, 2> arguments, std::uint32_t result = 0,
      const std::function<void()>& inside = [] {}) {
    cupti::CallbackData data{.site = cupti::kApiEnter,
                             .arguments = static_cast<const void*>(arguments.data()),
                             .result = &result,
                             .context = &current,
                             .correlation = ++correlation};
    log.on_call(entry, data);
    inside();
    data.site = cupti::kApiExit;
    log.on_call(entry, data);
    log.drain(outbox);
  }

  static CallCatalog::Entry named(std::string_view name, bool is_per_thread = false) {
    return {.domain = name.starts_with("cuda") ? Domain::kRuntime : Domain::kDriver,
            .name = name,
            .is_per_thread = is_per_thread};
  }

  std::pair<std::uint32_t, std::uint32_t> last_stream() {
    const Stream& stream = outbox.rows().streams.at(outbox.rows().waits.back().stream);
    return {stream.context, stream.id};
  }

  FakeContext current{1};
  FakeContext other{2};
  FakeStream near{&current, 13};
  FakeStream far{&other, 21};
  std::uint32_t correlation = 0;
  CaptureSettings settings;
  Window window{settings};
  cupti::Functions library{parent_path(executable_path()) + "/../standin/cupti13/libcupti.so.13"};
  WaitLog log{library, window, settings.clock};
  Outbox outbox{1};
};

TEST_F(Waiting, TiesAWaitToTheRecordOfItsEvent) {
  std::array<std::array<char, 64>, 2> events{};
  call(named("cudaEventRecord"), {events[0].data(), &near});
  call(named("cuEventRecordWithFlags"), {events[1].data(), &near});
  call(named("cudaStreamWaitEvent"), {&far, events[1].data()});
  const Batch& rows = outbox.rows();
  ASSERT_EQ(rows.event_records.size(), 2U);
  ASSERT_EQ(rows.waits.size(), 1U);
  EXPECT_EQ(rows.waits[0].kind, WaitKind::kStreamForEvent);
  EXPECT_EQ(rows.waits[0].event, rows.event_records[1].event);
  EXPECT_NE(rows.waits[0].event, rows.event_records[0].event);
  EXPECT_EQ(last_stream(), std::pair(2U, 21U));
}

TEST_F(Waiting, KnowsEachDefaultStream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): so CUDA defines them
  const auto special = [](std::uintptr_t value) { return reinterpret_cast<void*>(value); };
  call(named("cudaStreamSynchronize"), {nullptr});
  EXPECT_EQ(last_stream(), std::pair(1U, kLegacyId));
  call(named("cudaStreamSynchronize", true), {nullptr});
  EXPECT_EQ(last_stream(), std::pair(1U, kPerThreadId));
  call(named("cudaStreamSynchronize", true), {special(cupti::kLegacyStream)});
  EXPECT_EQ(last_stream(), std::pair(1U, kLegacyId));
  call(named("cudaStreamSynchronize"), {special(cupti::kPerThreadStream)});
  EXPECT_EQ(last_stream(), std::pair(1U, kPerThreadId));
}

TEST_F(Waiting, LeavesOutFailedPollsAndTheDriverCallInsideARuntimeCall) {
  call(named("cudaStreamQuery"), {&near}, 600);
  call(named("cudaStreamSynchronize"), {&near}, 0,
       [&] { call(named("cuStreamSynchronize"), {&near}); });
  ASSERT_EQ(outbox.rows().waits.size(), 1U);
  EXPECT_EQ(outbox.rows().waits[0].correlation, 2U);
}

}  // namespace
}  // namespace warptrace

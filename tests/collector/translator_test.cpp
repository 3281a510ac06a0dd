// Hand-built CUPTI records for what a machine with one healthy GPU cannot produce.
#include "collector/translator.h"

#include <gtest/gtest.h>

#include "base/paths.h"
#include "base/system.h"
#include "collector/buffer_reader.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

using cupti::Kind;

std::uint64_t at(Time time) { return static_cast<std::uint64_t>(kCuptiEpoch + time); }

struct Translating : testing::Test {
  CaptureSettings settings{.clock = TraceClock::start()};
  cupti::Functions library{parent_path(executable_path()) + "/../standin/cupti13/libcupti.so.13"};
  Window window{settings};
  CallCatalog calls{library, CallDetail::kLaunches};
  Outbox outbox{1};
  Translator translator{outbox,         window,          calls,
                        settings.clock, library.version, [](std::uint32_t) { return 0U; }};
  Batch& rows = outbox.rows();

  template <class Record>
  void add(const Record& record) {
    translator.start_buffer({});
    translator.add(record.kind, &record);
  }
};

TEST_F(Translating, PeerCopiesNameBothDevices) {
  add(cupti::PeerMemcpy{.kind = Kind::kPeerMemcpy,
                        .bytes = 64,
                        .start = at(5),
                        .end = at(9),
                        .device = 1,
                        .stream = 20,
                        .from_device = 1,
                        .to_device = 3});
  const Work& work = rows.works.at(rows.operations.at(0).work);
  EXPECT_EQ(std::tuple(work.direction, work.peer_from, work.peer_to, work.bytes),
            std::tuple(CopyDirection::kPeer, 1, 3, 64U));
  EXPECT_EQ(rows.streams.at(rows.operations[0].stream).device, 1);
}

TEST_F(Translating, BatchedCopiesKeepTheirCount) {
  const cupti::BatchedMemcpy batch{.copy = {.kind = Kind::kMemcpy, .start = at(5), .end = at(9)},
                                   .count = 16};
  translator.start_buffer({});
  translator.add(Kind::kMemcpy, &batch);
  EXPECT_EQ(copies_in(rows.works.at(0)), 16);
}

TEST_F(Translating, DecompressionIsWork) {
  add(cupti::Decompression{
      .kind = Kind::kDecompression, .count = 3, .bytes = 64, .start = at(5), .end = at(9)});
  const Work& work = rows.works.at(rows.operations.at(0).work);
  EXPECT_EQ(std::tuple(work.kind, work.bytes, copies_in(work)),
            std::tuple(WorkKind::kDecompression, 64U, 3U));
}

TEST_F(Translating, GreenContextsGiveTheirSizeAndHaveNoDefaultStream) {
  const cupti::GreenContext green{
      .context = {.kind = Kind::kContext, .context = 2, .null_stream = 7},
      .is_green = 1,
      .multiprocessors = 16};
  translator.start_buffer({});
  translator.add(Kind::kContext, &green);
  const Stream& only = rows.streams.at(0);
  EXPECT_EQ(std::tuple(only.context, only.id, only.multiprocessors), std::tuple(2U, kNone, 16U));
}

TEST_F(Translating, KeepsOperationsWithBadTimesApart) {
  for (const auto& [start, end] : {std::pair<std::uint64_t, std::uint64_t>{0, 0},
                                   {at(5), 0},
                                   {0, at(5)},
                                   {at(9), at(5)},
                                   {at(5), UINT64_MAX},
                                   {at(5), at(3600 * kSecond)}}) {
    add(cupti::Kernel{.kind = Kind::kConcurrentKernel, .start = start, .end = end, .name = "k"});
  }
  EXPECT_EQ(std::pair(rows.untimed.size(), rows.operations.size()),
            (std::pair<std::size_t, std::size_t>(6, 0)));
}

TEST_F(Translating, CountsKindsThatItDoesNotKnow) {
  add(cupti::Api{.kind = Kind{99}});
  add(cupti::Api{.kind = Kind{98}});
  EXPECT_EQ(rows.notices.at(0).count, 2U);
}

TEST_F(Translating, NoticesACuptiThatChangesRecordsReadEarly) {
  BufferReader reader(library, translator);
  Buffer buffer;
  auto* kernel = new (buffer.data())
      cupti::Kernel{.kind = Kind::kConcurrentKernel, .start = at(1), .end = at(2), .name = "k"};
  reader.read_early(buffer, 0);
  EXPECT_TRUE(rows.operations.empty()) << "the newest record may be half written";
  reader.read_early(buffer, 0);
  EXPECT_EQ(rows.operations.size(), 1U);

  buffer.used = library.record_size(static_cast<std::uint32_t>(Kind::kConcurrentKernel));
  reader.read_returned(buffer);
  EXPECT_TRUE(rows.notices.empty());
  kernel->end = at(3);
  reader.read_returned(buffer);
  EXPECT_EQ(rows.operations.size(), 1U);
  EXPECT_EQ(rows.strings.at(rows.notices.at(0).id), "early-reading");
  EXPECT_EQ(rows.strings.at(rows.properties.at(0).key), property::kEarlyReading);
}

struct ReadingADevice : Translating {
  BufferReader reader{library, translator};
  Buffer buffer;
  std::size_t device_size = library.record_size(static_cast<std::uint32_t>(Kind::kDevice));
  cupti::Device* device = new (buffer.data()) cupti::Device{.kind = Kind::kDevice, .is_visible = 1};

  ReadingADevice() {
    new (buffer.data() + device_size) cupti::Api{.kind = Kind::kDriver};
    buffer.used = device_size + library.record_size(static_cast<std::uint32_t>(Kind::kDriver));
  }
};

TEST_F(ReadingADevice, WaitsUntilItsRecordStopsChanging) {
  reader.read_early(buffer, 0);
  reader.read_early(buffer, kMillisecond);
  device->multiprocessors = 132;
  reader.read_early(buffer, 100 * kMillisecond);
  EXPECT_TRUE(rows.devices.empty());
  reader.read_early(buffer, 200 * kMillisecond);
  reader.read_early(buffer, 300 * kMillisecond);
  reader.read_returned(buffer);
  ASSERT_EQ(rows.devices.size(), 1U);
  EXPECT_EQ(rows.devices[0].multiprocessors, 132U);
  EXPECT_TRUE(rows.notices.empty());
}

TEST_F(ReadingADevice, KeepsOneWhoseBufferReturnsFirst) {
  reader.read_early(buffer, 0);
  device->multiprocessors = 132;
  reader.read_returned(buffer);
  ASSERT_EQ(rows.devices.size(), 1U);
  EXPECT_EQ(rows.devices[0].multiprocessors, 132U);
}

TEST_F(ReadingADevice, NoticesAChangeAfterItWasRead) {
  reader.read_early(buffer, 0);
  reader.read_early(buffer, kSecond);
  device->multiprocessors = 132;
  reader.read_returned(buffer);
  EXPECT_EQ(rows.strings.at(rows.notices.at(0).id), "early-reading");
}

}  // namespace
}  // namespace warptrace

#include <gtest/gtest.h>
#include <zstd.h>

#include <random>

#include "analysis/report.h"
#include "base/text.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "support/sketch.h"
#include "trace/bytes.h"
#include "trace/chunk_scanner.h"
#include "trace/payload.h"
#include "trace/schema.h"
#include "trace/wtr_reader.h"

namespace warptrace {
namespace {

constexpr std::size_t kKernelsPerChunk = 7;

// A file of four chunks, and the offset at which each ends.
struct Sample {
  std::string bytes = file_header_bytes();
  std::vector<std::size_t> ends;

  Sample() {
    Sketch sketch;
    for (Time chunk = 0; chunk < 4; ++chunk) {
      for (std::uint32_t i = 0; i < kKernelsPerChunk; ++i) {
        const Time start = 1000 * chunk + Time{i} * i;
        sketch.kernel(concat("kernel", i % 2), start, start + 5, i % 3);
      }
      Batch batch = sketch.batch(chunk == 3);
      bytes += ChunkEncoder().encode(batch);
      ends.push_back(bytes.size());
    }
  }
};

// A file with this payload and correct checksums.
std::string file_with(std::string_view payload) {
  std::string stored(ZSTD_compressBound(payload.size()), '\0');
  stored.resize(ZSTD_compress(stored.data(), stored.size(), payload.data(), payload.size(), 1));
  return file_header_bytes() +
         frame_chunk({.payload_size = static_cast<std::uint32_t>(payload.size()),
                      .flags = ChunkHeader::kLast},
                     stored);
}

std::string payload_of(const Batch& batch) {
  Encoded payload;
  PayloadScratch scratch;
  encode_payload(batch, payload, scratch);
  return payload.bytes;
}

// Every table filled, with numbers of every width.
Batch random_batch(std::mt19937_64& random) {
  Batch batch;
  batch.strings = {"", "cudaLaunchKernel", std::string("\0\xFF", 2)};
  for_each_table(
      [&]<class Row>(auto, std::vector<Row>& rows) {
        const auto shift = random() % 64;
        const auto number = [&] { return random() >> shift; };
        rows.resize(3 + random() % 4);
        for (Row& row : rows) {
          if constexpr (HasSpan<Row>) {
            row.start = static_cast<Time>(number());
            row.end = static_cast<Time>(number());
          }
          for_each_column<Row>([&]<class Field>(ColumnId, Field Row::* member, auto content) {
            row.*member = static_cast<Field>(is_index(content()) ? random() % 3 : number());
          });
        }
      },
      batch);
  return batch;
}

std::vector<std::uint64_t> every_value_in(const Batch& batch) {
  std::vector<std::uint64_t> values;
  for_each_table(
      [&]<class Row>(auto, const std::vector<Row>& rows) {
        for (const Row& row : rows) {
          const auto add = [&](auto value) { values.push_back(static_cast<std::uint64_t>(value)); };
          if constexpr (HasSpan<Row>) {
            add(row.start);
            add(row.end);
          }
          for_each_column<Row>([&](ColumnId, auto member, auto) { add(row.*member); });
        }
      },
      batch);
  return values;
}

TEST(Wtr, KeepsEveryValueOfEveryColumn) {
  std::mt19937_64 random(1);
  PayloadScratch scratch;
  for (int round = 0; round < 200; ++round) {
    const Batch written = random_batch(random);
    Batch read;
    decode_payload(payload_of(written), read, scratch);
    ASSERT_EQ(read.strings, written.strings);
    ASSERT_EQ(every_value_in(read), every_value_in(written));
  }
}

TEST(Wtr, CutAtEveryByteOpensUpToTheCut) {
  const Sample sample;
  for (std::size_t size = 1; size <= sample.bytes.size(); ++size) {
    const Trace trace = read_wtr(std::string_view(sample.bytes).substr(0, size));
    const auto whole =
        static_cast<std::size_t>(std::ranges::upper_bound(sample.ends, size) - sample.ends.begin());
    ASSERT_EQ(trace.operations.size(), whole * kKernelsPerChunk) << size;
    ASSERT_EQ(is_complete(trace), size == sample.bytes.size()) << size;
    ASSERT_EQ(find_warnings(trace).empty(), size == sample.bytes.size()) << size;
    ASSERT_EQ(trace.damage.damaged_chunks, 0U) << size;
  }
}

TEST(Wtr, DamageAtEveryByteCostsOnlyItsOwnChunk) {
  const Sample sample;
  std::mt19937_64 random(2);
  for (std::size_t at = 0; at < sample.bytes.size(); ++at) {
    std::string bytes = sample.bytes;
    bytes[at] = static_cast<char>(bytes[at] ^ static_cast<char>(1 + random() % 255));
    const Trace trace = read_wtr(bytes);
    ASSERT_EQ(trace.operations.size(), (at < sizeof(FileHeader) ? 4 : 3) * kKernelsPerChunk) << at;
    ASSERT_EQ(trace.damage.damaged_chunks, 1U) << at;
    ASSERT_FALSE(is_complete(trace)) << at;
  }
}

TEST(Wtr, FindsChunksBehindOneThatWasCutShort) {
  const Sample sample;
  for (std::size_t cut = sample.ends[1] + 1; cut < sample.ends[2]; ++cut) {
    const Trace trace = read_wtr(sample.bytes.substr(0, cut) + sample.bytes.substr(sample.ends[2]));
    ASSERT_EQ(trace.operations.size(), 3 * kKernelsPerChunk) << cut;
  }
}

TEST(Wtr, ScansTheSameInPiecesOfAnySize) {
  std::string bytes = Sample().bytes;
  bytes[100] = static_cast<char>(~bytes[100]);
  for (std::size_t piece = 1; piece < 100; ++piece) {
    ChunkScanner scanner;
    std::vector<std::uint32_t> sequences;
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      scanner.append(std::string_view(bytes).substr(at, piece));
      while (const auto chunk = scanner.next()) sequences.push_back(chunk->header.sequence);
    }
    ASSERT_EQ(sequences, (std::vector<std::uint32_t>{1, 2, 3})) << piece;
    ASSERT_EQ(scanner.damaged_chunks(), 1U) << piece;
  }
}

TEST(Wtr, SurvivesNonsenseBehindGoodChecksums) {
  std::mt19937_64 random(3);
  std::size_t refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string payload = payload_of(random_batch(random));
    if (round % 2 == 1) payload[random() % payload.size()] = static_cast<char>(random());
    const Trace trace = read_wtr(file_with(payload));
    refused += trace.damage.damaged_chunks;
    const Report report = make_report(TraceView(trace));
    ASSERT_FALSE(json_report(report).empty() || text_report(report, {}, 10).empty());
  }
  EXPECT_GT(refused, 20U);
  EXPECT_LT(refused, 300U);
}

TEST(Wtr, SkipsKindsAndColumnsFromANewerMinorVersion) {
  Sketch sketch;
  std::string payload = payload_of(sketch.kernel("k", 1, 2).range("r", 0, 1).batch());
  for (const unsigned number : {500U, 3U, 2U, 0U, 0U})
    append_varint(payload, number);  // 3 rows of kind 500
  for (const unsigned number : {16U, 1U, 3U, 99U, 1U, 0U})
    append_varint(payload, number);  // an overhead with column 99
  const Trace trace =
      read_wtr(file_header_bytes(1, 7) + file_with(payload).substr(sizeof(FileHeader)));
  EXPECT_EQ(
      std::tuple(trace.operations.size(), trace.overheads.size(), trace.damage.unknown_records),
      std::tuple(1U, 1U, 3U));
  EXPECT_TRUE(is_complete(trace));
}

TEST(Wtr, RefusesANewerMajorVersionByName) {
  try {
    read_wtr(file_header_bytes(2, 3));
    FAIL();
  } catch (const Error& error) {
    EXPECT_TRUE(contains(error.what(), "format 2.3"));
  }
}

TEST(Wtr, CountsARepeatedChunkOnce) {
  const Sample sample;
  EXPECT_EQ(read_wtr(sample.bytes + sample.bytes).operations.size(), 4 * kKernelsPerChunk);
}

}  // namespace
}  // namespace warptrace

#include "formats/nvprof/nvprof_importer.h"

#include <cstring>
#include <map>

#include "base/text.h"
#include "formats/cupti_values.h"
#include "formats/nvprof/call_names.h"
#include "formats/sqlite/cupti_rows.h"

namespace warptrace {
namespace {

using Row = SqliteRow;

// An object's id is a process and a thread, of 4 bytes each.
std::uint32_t thread_in(const Row& row) {
  const std::string_view object = row.bytes("objectId");
  std::uint32_t thread = 0;
  if (object.size() >= 8) std::memcpy(&thread, object.data() + 4, sizeof thread);
  return thread;
}

std::string uuid_from(std::string_view bytes) {
  if (bytes.size() != 16) return {};
  std::string text = "GPU";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    for (const int shift : {4, 0}) text += "0123456789abcdef"[bytes[i] >> shift & 0xF];
  }
  return text;
}

// nvprof writes a file for each process.
class NvprofImporter {
 public:
  NvprofImporter(SqliteReader& database, BatchSink& sink)
      : database_(database), strings_(database, "StringTable", "_id_"), process_(sink) {}

  void run() {
    read_work();
    read_migrations();
    read_calls();
    read_ranges();
    read_memory();
    process_.close_events();
    account_for_unread_work(database_, process_, process_.has_operations());
    describe();
  }

 private:
  void scan(std::string_view kind, std::initializer_list<std::string_view> required,
            const std::function<void(const Row&)>& visit) {
    database_.scan(concat("CUPTI_ACTIVITY_KIND_", kind), required, visit);
  }

  std::string_view text(const Row& row, const char* column) const {
    return row.number(column) == 0 ? "" : strings_[row.number(column)];
  }

  void read_work() {
    for (const std::string_view table : {"CONCURRENT_KERNEL", "KERNEL"}) {
      scan(table, kOperationColumns, [&](const Row& row) {
        Work work = kernel_in(row);
        work.name = process_.string(text(row, "name"));
        add_operation(process_, row, work);
        if (table == "KERNEL") ++serialised_;
      });
    }
    for (const std::string_view table : {"MEMCPY", "MEMCPY2"}) {
      scan(table, kOperationColumns, [&](const Row& row) {
        Work work = copy_in(row);
        work.from = cupti_values::memory_kind(row.number("srcKind"));
        work.to = cupti_values::memory_kind(row.number("dstKind"));
        add_operation(process_, row, work);
      });
    }
    scan("MEMSET", kOperationColumns, [&](const Row& row) {
      add_operation(process_, row,
                    {.bytes = row.u64("bytes"),
                     .kind = WorkKind::kMemset,
                     .to = cupti_values::memory_kind(row.number("memoryKind"))});
    });
  }

  void read_migrations() {
    enum Counter { kToDevice = 1, kToHost = 2, kBetweenDevices = 8 };
    scan("UNIFIED_MEMORY_COUNTER", {}, [&](const Row& row) {
      const std::int64_t counter = row.number("counterKind");
      if (counter != kToDevice && counter != kToHost && counter != kBetweenDevices) return;
      Work work{.bytes = row.u64("value"),
                .kind = WorkKind::kMigration,
                .direction = counter == kToHost ? CopyDirection::kDeviceToHost
                                                : CopyDirection::kHostToDevice,
                .from = MemoryKind::kManaged,
                .to = MemoryKind::kManaged};
      if (counter == kBetweenDevices) {
        work.direction = CopyDirection::kPeer;
        work.peer_from = row.ordinal("srcId");
        work.peer_to = row.ordinal("dstId");
      }
      const Stream stream{
          .device = counter == kToHost ? row.ordinal("srcId") : row.ordinal("dstId"),
          .id = kMigrationStream,
          .kind = StreamKind::kMigration};
      process_.add(Operation{.start = row.number("start"),
                             .end = row.number("end"),
                             .stream = process_.stream(stream),
                             .work = process_.work(work)});
    });
  }

  void read_calls() {
    for (const auto& [table, name_of] :
         {std::pair("RUNTIME", &runtime_call_name), std::pair("DRIVER", &driver_call_name)}) {
      scan(table, {"start", "end", "cbid"}, [this, name = name_of](const Row& row) {
        pid_ = row.u32("processId");
        process_.add(Call{.start = row.number("start"),
                          .end = row.number("end"),
                          .correlation = row.u32("correlationId"),
                          .thread = process_.thread(row.u32("threadId")),
                          .name = process_.string(name(row.number("cbid"))),
                          .result = row.u32("returnValue")});
      });
    }
    scan("SYNCHRONIZATION", {"start", "end"}, [&](const Row& row) {
      add_wait(process_, row, cupti_values::wait_kind(row.number("type")), row.u32("cudaEventId"));
    });
    scan("CUDA_EVENT", {}, [&](const Row& row) { add_event_record(process_, row); });
    scan("OVERHEAD", {"start", "end"}, [&](const Row& row) {
      process_.add(Overhead{.start = row.number("start"),
                            .end = row.number("end"),
                            .thread = process_.thread(thread_in(row)),
                            .kind = row.number("overheadKind") == 1 ? OverheadKind::kCompiling
                                                                    : OverheadKind::kProfiler});
    });
  }

  struct Marker {
    Time time = 0;
    std::uint32_t thread = 0;
    std::string_view name;
    std::string_view domain;
  };

  Range range_from(const Marker& start, Time end, RangeKind kind) {
    return {.start = start.time,
            .end = end,
            .thread = process_.thread(start.thread),
            .name = process_.string(start.name),
            .domain = process_.string(start.domain),
            .kind = kind};
  }

  // A range is two rows with one id. Each thread's rows are in order, but not all threads' are.
  void read_ranges() {
    enum Flag { kInstant = 1, kEnd = 4 };
    std::map<std::int64_t, Marker> ends;
    scan("MARKER", {"timestamp", "id"}, [&](const Row& row) {
      const Marker marker{row.number("timestamp"), thread_in(row), text(row, "name"),
                          text(row, "domain")};
      const std::int64_t flags = row.number("flags");
      if ((flags & kInstant) != 0) {
        return process_.add(range_from(marker, marker.time, RangeKind::kMark));
      }
      const std::int64_t id = row.number("id");
      ((flags & kEnd) != 0 ? ends : open_)[id] = marker;
      if (!open_.contains(id) || !ends.contains(id)) return;
      const bool is_nested = open_[id].thread == ends[id].thread;
      process_.add(range_from(open_[id], ends[id].time,
                              is_nested ? RangeKind::kNested : RangeKind::kProcess));
      open_.erase(id);
      ends.erase(id);
    });
  }

  void read_memory() {
    scan("MEMORY", {"start", "bytes"}, [&](const Row& row) {
      Allocation allocation{.time = row.number("start"),
                            .address = row.u64("address"),
                            .bytes = static_cast<std::int64_t>(row.u64("bytes") & INT64_MAX),
                            .kind = cupti_values::memory_kind(row.number("memoryKind"))};
      process_.add(allocation, stream_in(row));
      allocation.time = row.number("end");  // 0 if it was never freed
      allocation.bytes = -allocation.bytes;
      if (allocation.time != 0) process_.add(allocation, stream_in(row));
    });
  }

  void describe() {
    scan("STREAM", {}, [&](const Row& row) {
      Stream stream = stream_in(row);
      stream.kind = cupti_values::stream_kind(row.number("flag"));
      stream.priority = static_cast<std::int32_t>(row.number("priority"));
      process_.stream(stream);
    });
    scan("CONTEXT", {}, [&](const Row& row) {
      Stream stream = stream_in(row);
      stream.id = row.u32("nullStreamId");
      stream.kind = StreamKind::kLegacyDefault;
      process_.stream(stream);
    });
    scan("DEVICE", {}, [&](const Row& row) {
      process_.rows().devices.push_back(
          {.memory_bytes = row.u64("globalMemorySize"),
           .memory_bytes_per_second = row.u64("globalMemoryBandwidth") * 1000,
           .ordinal = row.ordinal("id"),
           .name = process_.string(text(row, "name")),
           .uuid = process_.string(uuid_from(row.bytes("uuid"))),
           .compute_major = row.u32("computeCapabilityMajor"),
           .compute_minor = row.u32("computeCapabilityMinor"),
           .multiprocessors = row.u32("numMultiprocessors"),
           .copy_engines = row.u32("numMemcpyEngines"),
           .clock_khz = row.u32("coreClockRate"),
           .warp_size = row.u32("numThreadsPerWarp"),
           .threads_per_multiprocessor =
               row.u32("maxWarpsPerMultiprocessor") * row.u32("numThreadsPerWarp"),
           .blocks_per_multiprocessor = row.u32("maxBlocksPerMultiprocessor"),
           .registers_per_multiprocessor = row.u32("maxRegistersPerMultiprocessor"),
           .shared_bytes_per_multiprocessor = row.u32("maxSharedMemoryPerMultiprocessor")});
    });
    Identity identity{.start = process_.first_time(), .pid = pid_};
    scan("NAME", {}, [&](const Row& row) {
      enum Object { kProcess = 1, kThread = 2 };
      const std::int64_t object = row.number("objectKind");
      if (object == kProcess) identity.command = process_.string(text(row, "name"));
      if (object == kThread) process_.thread(thread_in(row), text(row, "name"));
    });
    for (const auto& [id, start] : open_) {
      process_.rows().open_ranges.push_back(range_from(start, start.time, RangeKind::kNested));
    }
    if (serialised_ > 0) {
      process_.add_notice("serialised",
                          "nvprof ran {count} kernel(s) one at a time, as it does to collect "
                          "metrics, so overlap and idle time are not the program's own.",
                          serialised_);
    }
    process_.finish(identity, "nvprof");
  }

  SqliteReader& database_;
  SqliteStrings strings_;
  ImportedProcess process_;
  std::map<std::int64_t, Marker> open_;  // ranges, by id
  std::uint32_t pid_ = 0;
  std::uint64_t serialised_ = 0;
};

}  // namespace

void import_nvprof(SqliteReader& database, BatchSink& sink) {
  NvprofImporter(database, sink).run();
}

}  // namespace warptrace

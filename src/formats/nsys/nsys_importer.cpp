#include "formats/nsys/nsys_importer.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.h"
#include "formats/cupti_values.h"
#include "formats/nsys/nccl_payloads.h"
#include "formats/sqlite/cupti_rows.h"
#include "trace/call_kind.h"
#include "trace/properties.h"
#include "trace/rank.h"

namespace warptrace {
namespace {

using Row = SqliteRow;

// A global id has the thread in its lowest 24 bits, and the process in the next 24.
std::uint32_t tid_in(std::uint64_t global) { return global & 0xFFFFFF; }
std::uint32_t pid_in(std::uint64_t global) { return tid_in(global >> 24); }

// These are one lower than CUPTI's.
MemoryKind memory_kind(const Row& row, const char* column) {
  return cupti_values::memory_kind(std::int64_t{row.ordinal(column)} + 1);
}

// The column syncType has meant something else nearly every year, so a wait goes by what it names.
// Where its call is in the trace, that has the last word.
WaitKind wait_kind_by_shape(const Row& row) {
  const bool has_stream = stream_in(row).id != kNone;
  const bool has_event = row.u32("eventId") != 0 && row.u32("eventId") != kNone;
  if (has_event) return has_stream ? WaitKind::kStreamForEvent : WaitKind::kHostForEvent;
  return has_stream ? WaitKind::kHostForStream : WaitKind::kHostForDevice;
}

class NsysImporter {
 public:
  NsysImporter(SqliteReader& database, BatchSink& sink)
      : database_(database), sink_(sink), strings_(database, "StringIds", "id") {}

  void run() {
    read_green_contexts();
    read_work();
    read_calls();
    read_memory_and_graphs();
    read_ranges();
    read_overheads();
    if (processes_.empty()) process(0);
    bool has_work = false;
    for (auto& [pid, imported] : processes_) {
      imported.close_events();
      has_work |= imported.has_operations();
    }
    account_for_unread_work(database_, processes_.begin()->second, has_work);
    describe_streams();
    describe_threads();
    describe_devices();
    finish();
  }

 private:
  ImportedProcess& process(std::uint32_t pid) {
    return processes_.try_emplace(pid, sink_).first->second;
  }
  ImportedProcess& owner(const Row& row) { return process(pid_in(row.u64("globalPid"))); }

  // Tables of names cover the whole machine, of which most processes never used CUDA.
  ImportedProcess* known(std::uint32_t pid) {
    const auto found = processes_.find(pid);
    return found == processes_.end() ? nullptr : &found->second;
  }

  void read_green_contexts() {
    database_.scan("TARGET_INFO_CUDA_CONTEXT_INFO", {}, [&](const Row& row) {
      if (row.number("isGreenContext") != 0)
        green_contexts_[{row.u32("processId"), row.u32("contextId")}] =
            row.u32("numMultiprocessors");
    });
  }

  // The SMs of the row's green context, or 0. Its contextId is the parent's where it has both ids.
  std::uint32_t green_multiprocessors(const Row& row) const {
    if (green_contexts_.empty()) return 0;
    const std::uint32_t green = row.u32("greenContextId");
    const auto found = green_contexts_.find(
        {pid_in(row.u64("globalPid")), green != 0 ? green : row.u32("contextId")});
    return found == green_contexts_.end() ? 0 : found->second;
  }

  void read_work() {
    database_.scan("CUPTI_ACTIVITY_KIND_KERNEL", kOperationColumns, [&](const Row& row) {
      std::string_view name = strings_[row.number("mangledName", -1)];
      if (!name.starts_with("_Z")) name = strings_[row.number("demangledName", -1)];
      if (name.empty()) name = strings_[row.number("shortName", -1)];
      ImportedProcess& imported = owner(row);
      Work work = kernel_in(row);
      work.name = imported.string(name);
      add_operation(imported, row, work, green_multiprocessors(row));
    });
    database_.scan("CUPTI_ACTIVITY_KIND_MEMCPY", kOperationColumns, [&](const Row& row) {
      Work work = copy_in(row);
      work.from = memory_kind(row, "srcKind");
      work.to = memory_kind(row, "dstKind");
      if (const std::int64_t kind = row.number("copyKind"); kind >= 11 && kind <= 13) {
        work.kind = WorkKind::kMigration;
        work.from = work.to = MemoryKind::kManaged;
      }
      add_operation(owner(row), row, work);
    });
    database_.scan("CUPTI_ACTIVITY_KIND_MEMSET", kOperationColumns, [&](const Row& row) {
      add_operation(owner(row), row,
                    {.bytes = row.u64("bytes"),
                     .kind = WorkKind::kMemset,
                     .to = memory_kind(row, "memKind")});
    });
    database_.scan("CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS", kOperationColumns, [&](const Row& row) {
      add_operation(owner(row), row,
                    decompression_of(row.u64("sourceBytes"), row.u64("numberOfOperations")));
    });
    database_.scan("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", kOperationColumns, [&](const Row& row) {
      add_operation(owner(row), row, {.kind = WorkKind::kGraph});
    });
  }

  void read_call_chains() {
    database_.scan("CUDA_CALLCHAINS", {"id", "stackDepth"}, [&](const Row& row) {
      call_chains_[row.number("id")][row.number("stackDepth")] = {
          row.number("unresolved") != 0 ? "" : strings_[row.number("symbol", -1)],
          strings_[row.number("module", -1)]};
    });
  }

  StackId stack_of(std::uint32_t pid, std::int64_t chain) {
    const auto frames = call_chains_.find(chain);
    if (frames == call_chains_.end()) return 0;
    const auto [entry, is_new] = stacks_.try_emplace({pid, chain});
    ImportedProcess& imported = process(pid);
    for (auto link = frames->second.rbegin(); is_new && link != frames->second.rend(); ++link) {
      const auto [function, module] = link->second;
      entry->second = imported.add_frame(
          {.caller = entry->second,
           .function = imported.string(function),
           .module = imported.string(module.substr(module.find_last_of("/\\") + 1)),
           .kind = CallFrameKind::kNative});
    }
    return entry->second;
  }

  void read_calls() {
    read_call_chains();
    database_.scan("CUPTI_ACTIVITY_KIND_RUNTIME", {"start", "end"}, [&](const Row& row) {
      const std::uint64_t global = row.u64("globalTid");
      ImportedProcess& imported = process(pid_in(global));
      imported.add(
          Call{.start = row.number("start"),
               .end = row.number("end"),
               .correlation = row.u32("correlationId"),
               .thread = imported.thread(tid_in(global)),
               .name = imported.string(plain_call_name(strings_[row.number("nameId", -1)])),
               .result = row.u32("returnValue"),
               .stack = stack_of(pid_in(global), row.number("callchainId", -1))});
    });
    database_.scan("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", {"start", "end"}, [&](const Row& row) {
      add_wait(owner(row), row, wait_kind_by_shape(row), row.u32("eventId"));
    });
    database_.scan("CUPTI_ACTIVITY_KIND_CUDA_EVENT", {},
                   [&](const Row& row) { add_event_record(owner(row), row); });
  }

  void read_memory_and_graphs() {
    database_.scan("CUDA_GPU_MEMORY_USAGE_EVENTS", {"start", "bytes"}, [&](const Row& row) {
      const auto bytes = static_cast<std::int64_t>(row.u64("bytes") & INT64_MAX);
      owner(row).add(Allocation{.time = row.number("start"),
                                .address = row.u64("address"),
                                .bytes = row.number("memoryOperationType") == 0 ? bytes : -bytes,
                                .correlation = row.u32("correlationId"),
                                .kind = memory_kind(row, "memKind")},
                     stream_in(row));
    });
    database_.scan("CUDA_GRAPH_NODE_EVENTS", {"start"}, [&](const Row& row) {
      const std::uint64_t global = row.u64("globalTid");
      process(pid_in(global))
          .add(GraphNode{.time = row.number("start"),
                         .id = row.u64("graphNodeId"),
                         .copy_of = row.u64("originalGraphNodeId")},
               tid_in(global));
    });
  }

  void read_ranges() {
    enum Type { kMark = 34, kThreadName = 39, kPushPop = 59, kStartEnd = 60, kDomain = 75 };
    std::map<std::pair<std::uint32_t, std::int64_t>, std::string> domains;
    const NcclPayloads payloads(database_);
    database_.scan("NVTX_EVENTS", {"start", "eventType"}, [&](const Row& row) {
      const std::int64_t type = row.number("eventType");
      const std::uint64_t global = row.u64("globalTid");
      const std::string_view name =
          row.has("text") ? row.bytes("text") : strings_[row.number("textId", -1)];
      std::string& domain = domains[{pid_in(global), row.number("domainId")}];
      if (type == kDomain) domain = name;
      if (type == kThreadName) nvtx_thread_names_[global] = name;
      if (type != kMark && type != kPushPop && type != kStartEnd) return;

      ImportedProcess& imported = process(pid_in(global));
      if (domain == kNcclDomain && type == kPushPop)
        add_nccl_function(row, name, payloads.read(row.bytes("binaryData")));
      Range range{.start = row.number("start"),
                  .end = row.number("end", row.number("start")),
                  .thread = imported.thread(tid_in(global)),
                  .name = imported.string(name),
                  .domain = imported.string(domain),
                  .kind = type == kMark ? RangeKind::kMark : RangeKind::kProcess};
      if (type == kPushPop) range.kind = RangeKind::kNested;
      if (type == kMark || row.has("end")) return imported.add(range);
      open_ranges_.push_back({global, range, std::string(name), domain});
    });
  }

  // A capture that began after a communicator was made cannot know its calls' numbers.
  void add_nccl_function(const Row& row, std::string_view name, const NcclArguments& arguments) {
    const std::uint64_t global = row.u64("globalTid");
    std::optional<CollectiveCall> call = ledgers_[pid_in(global)].enter(global, name, arguments);
    if (!call) return;
    ImportedProcess& imported = process(pid_in(global));
    call->time = row.number("start");
    call->thread = imported.thread(tid_in(global));
    if (call->size == 0) call->sequence = 0;
    imported.add(*call);
  }

  void read_overheads() {
    const auto add = [&](const Row& row) {
      const std::uint64_t global = row.u64("globalTid");
      ImportedProcess* imported = known(pid_in(global));
      if (imported == nullptr) return;
      OverheadKind kind = cupti_values::overhead_kind(strings_[row.number("nameId", -1)]);
      const std::int64_t type = row.number("overheadType");
      if (type == 2) kind = OverheadKind::kCompiling;
      if (type == 6 || type == 7) kind = OverheadKind::kModuleLoading;
      if (type == 8) kind = OverheadKind::kCommandBufferFull;
      imported->add(Overhead{.start = row.number("start"),
                             .end = row.number("end"),
                             .thread = imported->thread(tid_in(global)),
                             .kind = kind});
    };
    database_.scan("PROFILER_OVERHEAD", {}, add);
    database_.scan("CUPTI_ACTIVITY_KIND_OVERHEAD", {}, add);
  }

  void describe_streams() {
    database_.scan("TARGET_INFO_CUDA_STREAM", {}, [&](const Row& row) {
      if (ImportedProcess* imported = known(row.u32("processId"))) {
        imported->stream({.context = row.u32("contextId"),
                          .id = row.u32("streamId"),
                          .kind = cupti_values::stream_kind(row.number("flag")),
                          .priority = static_cast<std::int32_t>(row.number("priority"))});
      }
    });
    const auto add_default = [&](const Row& row) {
      if (row.number("isGreenContext") != 0) return;
      if (ImportedProcess* imported = known(row.u32("processId"))) {
        imported->stream(
            {.device = row.ordinal("deviceId"),
             .context = row.u32("contextId"),
             .id = row.has("nullStreamId") ? row.u32("nullStreamId") : row.u32("streamId"),
             .kind = StreamKind::kLegacyDefault});
      }
    };
    database_.scan("TARGET_INFO_CUDA_CONTEXT_INFO", {}, add_default);
    database_.scan("TARGET_INFO_CUDA_NULL_STREAM", {}, add_default);
  }

  void describe_threads() {
    const auto name_thread = [&](std::uint64_t global, std::string_view name) {
      if (ImportedProcess* imported = known(pid_in(global))) imported->thread(tid_in(global), name);
    };
    database_.scan("ThreadNames", {}, [&](const Row& row) {
      name_thread(row.u64("globalTid"), strings_[row.number("nameId", -1)]);
    });
    for (const auto& [global, name] : nvtx_thread_names_) name_thread(global, name);
    for (OpenRange& open : open_ranges_) {
      ImportedProcess& imported = process(pid_in(open.global));
      open.range.thread = imported.thread(tid_in(open.global));
      open.range.name = imported.string(open.name);
      open.range.domain = imported.string(open.domain);
      imported.rows().open_ranges.push_back(open.range);
    }
  }

  // Events name a GPU by its CUDA ordinal, which need not be its id in the table of GPUs.
  void describe_devices() {
    std::map<std::uint32_t, std::map<std::int32_t, std::int32_t>> ordinals;  // by pid and GPU
    database_.scan("TARGET_INFO_CUDA_DEVICE", {}, [&](const Row& row) {
      ordinals[row.u32("pid")][row.ordinal("gpuId")] = row.ordinal("cudaId");
    });
    database_.scan("TARGET_INFO_GPU", {}, [&](const Row& row) {
      for (auto& [pid, imported] : processes_) {
        std::int32_t ordinal = row.has("cuDevice") ? row.ordinal("cuDevice") : row.ordinal("id");
        if (const auto own = ordinals.find(pid); own != ordinals.end()) {
          const auto found = own->second.find(row.ordinal("id"));
          if (found == own->second.end()) continue;
          ordinal = found->second;
        }
        const std::string_view uuid = row.bytes("uuid");
        imported.rows().devices.push_back(
            {.memory_bytes = row.u64("totalMemory"),
             .memory_bytes_per_second = row.u64("memoryBandwidth"),
             .ordinal = ordinal,
             .name = imported.string(row.bytes("name")),
             .uuid = uuid.empty() ? 0 : imported.string(concat("GPU-", uuid)),
             .compute_major = row.u32("computeMajor"),
             .compute_minor = row.u32("computeMinor"),
             .multiprocessors = row.u32("smCount"),
             .copy_engines = row.u32("asyncEngines"),
             .clock_khz = static_cast<std::uint32_t>(row.number("clockRate") / 1000),
             .warp_size = row.u32("threadsPerWarp"),
             .threads_per_multiprocessor = row.u32("maxWarpsPerSm") * row.u32("threadsPerWarp"),
             .blocks_per_multiprocessor = row.u32("maxBlocksPerSm"),
             .registers_per_multiprocessor = row.u32("maxRegistersPerSm"),
             .shared_bytes_per_multiprocessor = row.u32("maxShmemPerSm")});
      }
    });
  }

  // Of the environment that the file embeds, which may hold secrets, only the rank is taken.
  static std::int32_t rank_in(std::string_view environment) {
    return launcher_rank([environment](const char* name) {
      const std::string key = concat(name, "=");
      for (std::size_t at = environment.find(key); at != std::string_view::npos;
           at = environment.find(key, at + 1)) {
        const auto before = static_cast<unsigned char>(at == 0 ? ' ' : environment[at - 1]);
        if (before == '_' || std::isalnum(before) != 0) continue;  // LOCAL_RANK is not RANK
        std::string_view value = environment.substr(at + key.size());
        value.remove_prefix(value.starts_with('"') ? 1 : 0);
        return std::string(value.substr(0, value.find_first_not_of("0123456789")));
      }
      return std::string();
    });
  }

  void finish() {
    Identity identity;
    std::string host;
    std::map<std::uint32_t, std::string> commands;
    database_.scan("TARGET_INFO_SESSION_START_TIME", {},
                   [&](const Row& row) { identity.wall_origin = row.number("utcEpochNs"); });
    database_.scan("TARGET_INFO_SYSTEM_ENV", {}, [&](const Row& row) {
      if (row.bytes("name") == "Hostname") host = row.bytes("value");
      if (row.bytes("name") == "DeviceEnvironment") identity.rank = rank_in(row.bytes("value"));
    });
    database_.scan("PROCESSES", {}, [&](const Row& row) {
      if (known(row.u32("pid")) != nullptr) commands[row.u32("pid")] = row.bytes("name");
    });
    // With several processes, that was the launcher's environment.
    if (processes_.size() > 1) identity.rank = kUnknown;
    std::map<std::uint32_t, std::int32_t> ranks;
    database_.scan("MPI_RANKS", {}, [&](const Row& row) {
      ranks[pid_in(row.u64("globalTid"))] = row.ordinal("rank");
    });
    for (auto& [pid, imported] : processes_) {
      Identity own = identity;
      own.pid = pid;
      if (ranks.contains(pid)) own.rank = ranks[pid];
      own.host = imported.string(host);
      own.command = imported.string(commands[pid]);
      if (const std::string largest = ledgers_[pid].largest_communicator(); !largest.empty())
        imported.add_property(property::kLargestCommunicator, largest);
      imported.finish(own, "nsys");
    }
  }

  struct OpenRange {
    std::uint64_t global;
    Range range;
    std::string name;
    std::string domain;
  };

  SqliteReader& database_;
  BatchSink& sink_;
  SqliteStrings strings_;
  // By id and depth: a function and its module.
  std::map<std::int64_t, std::map<std::int64_t, std::pair<std::string_view, std::string_view>>>
      call_chains_;
  std::map<std::pair<std::uint32_t, std::int64_t>, StackId> stacks_;  // by pid and chain
  std::map<std::uint32_t, ImportedProcess> processes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>
      green_contexts_;  // by pid and id
  std::map<std::uint64_t, std::string> nvtx_thread_names_;
  std::map<std::uint32_t, NcclLedger> ledgers_;
  std::vector<OpenRange> open_ranges_;  // when the capture ended
};

}  // namespace

void import_nsys(SqliteReader& database, BatchSink& sink) { NsysImporter(database, sink).run(); }

}  // namespace warptrace

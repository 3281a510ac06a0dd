#include "formats/flat_tables.h"

#include <concepts>

#include "formats/sample_rows.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

std::vector<std::string> all_valid(const std::vector<std::string>& texts) {
  std::vector<std::string> valid;
  for (const std::string& text : texts) valid.push_back(valid_utf8(text));
  return valid;
}

Cell unless(auto unknown, std::integral auto number) {
  return number == static_cast<decltype(number)>(unknown) ? Cell()
                                                          : static_cast<std::int64_t>(number);
}

}  // namespace

class FlatTables::RowWriter {
 public:
  RowWriter(const FlatTables& tables, const TakeRow& take)
      : tables_(tables), trace_(tables.trace_), take_(take) {}

  template <class... Values>
  RowWriter& put(const Values&... values) {
    (cells_.push_back(cell(values)), ...);
    return *this;
  }

  RowWriter& text(StringId id) { return put(std::string_view(tables_.strings_[id])); }

  // start_ns end_ns duration_ns
  RowWriter& span(const auto& row) {
    return put(row.start - trace_.origin, row.end - trace_.origin, duration(row));
  }

  // host rank pid
  RowWriter& process(Index index) {
    const Identity& identity = trace_.processes[index].identity;
    return text(identity.host).put(unless(kUnknown, identity.rank), unless(0, identity.pid));
  }

  // host rank pid tid
  RowWriter& thread(Index index) {
    return process(trace_.threads[index].process).put(trace_.threads[index].id);
  }

  // host rank pid gpu stream
  RowWriter& stream(Index index) {
    const Stream& row = trace_.streams[index];
    const Device& device = trace_.devices[static_cast<Index>(row.device)];
    return process(row.process)
        .put(unless(kUnknown, device.properties.ordinal),
             row.id >= kMigrationStream ? Cell() : cell(row.id));
  }

  // start_ns end_ns duration_ns host rank pid gpu stream correlation call_id graph
  RowWriter& operation(const Operation& row) {
    return span(row)
        .stream(row.stream)
        .put(unless(0, row.correlation), unless(kNone, row.call),
             unless(0, trace_.work_of(row).graph));
  }

  void end() {
    take_(cells_);
    cells_.clear();
  }

 private:
  static Cell cell(const Cell& value) { return value; }
  static Cell cell(std::string_view text) { return text.empty() ? Cell() : text; }
  static Cell cell(std::integral auto number) { return static_cast<std::int64_t>(number); }

  const FlatTables& tables_;
  const Trace& trace_;
  const TakeRow& take_;
  std::vector<Cell> cells_;
};

FlatTables::FlatTables(const ExportSource& source)
    : trace_(source.trace),
      strings_(all_valid(trace_.strings)),
      labels_(all_valid(source.labels)),
      full_names_(all_valid(source.full_names)) {
  add_work_tables();
  add_samples();
  add_host_tables();
  add_descriptions();
  add("warnings", "$warning $message", [warnings = source.warnings](RowWriter& out) {
    for (const auto& [id, message] : warnings) {
      const std::vector<std::string> texts = all_valid({id, message});
      out.put(std::string_view(texts[0]), std::string_view(texts[1])).end();
    }
  });
}

void FlatTables::add(std::string_view name, std::string_view columns,
                     std::function<void(RowWriter&)> write) {
  tables_.push_back({name, columns, [this, write = std::move(write)](const TakeRow& take) {
                       RowWriter out(*this, take);
                       write(out);
                     }});
}

void FlatTables::add_work_tables() {
  const auto computes = [](const Work& work) {
    return work.kind == WorkKind::kKernel || work.kind == WorkKind::kGraph;
  };
  const auto write_kernels = [this, computes](RowWriter& out) {
    for (const Operation& operation : trace_.operations) {
      const Work& work = trace_.work_of(operation);
      if (!computes(work)) continue;
      out.put(std::string_view(labels_[operation.work]), word_for(work.kind)).operation(operation);
      for (const std::uint32_t number : {work.grid_x, work.grid_y, work.grid_z, work.block_x,
                                         work.block_y, work.block_z, work.registers}) {
        out.put(unless(0, number));
      }
      const std::int64_t shared =
          std::int64_t{work.static_shared_bytes} + work.dynamic_shared_bytes;
      out.put(work.block_x == 0 ? Cell() : shared, std::string_view(full_names_[work.name])).end();
    }
  };
  add("kernels",
      "$name $kind start_ns end_ns duration_ns $host rank pid gpu stream correlation call_id graph "
      "grid_x grid_y grid_z block_x block_y block_z registers shared_bytes $full_name",
      write_kernels);

  const auto write_copies = [this, computes](RowWriter& out) {
    for (const Operation& operation : trace_.operations) {
      const Work& work = trace_.work_of(operation);
      if (computes(work)) continue;
      out.put(word_for(work.kind)).operation(operation);
      out.put(unless(0, work.bytes), word_for(work.direction), word_for(work.from),
              word_for(work.to), copies_in(work))
          .end();
    }
  };
  add("copies",
      "$kind start_ns end_ns duration_ns $host rank pid gpu stream correlation call_id graph bytes "
      "$direction $source $destination count",
      write_copies);

  const auto write_allocations = [this](RowWriter& out) {
    for (const Allocation& row : trace_.allocations) {
      out.put(row.time - trace_.origin).stream(row.stream);
      out.put(row.address, row.bytes, word_for(row.kind)).end();
    }
  };
  add("allocations", "time_ns $host rank pid gpu stream address bytes $memory", write_allocations);
}

void FlatTables::add_host_tables() {
  const auto write_calls = [this](RowWriter& out) {
    Index id = 0;
    for (const Call& row : trace_.calls) {
      out.put(id++).text(row.name).span(row).thread(row.thread);
      out.put(unless(0, row.correlation), row.result).end();
    }
  };
  add("calls", "id $name start_ns end_ns duration_ns $host rank pid tid correlation result",
      write_calls);

  const auto write_ranges = [this](RowWriter& out) {
    for (const Range& row : trace_.ranges) {
      out.text(row.name)
          .put(word_for(row.kind))
          .span(row)
          .thread(row.thread)
          .text(row.domain)
          .put(row.is_open)
          .end();
    }
  };
  add("ranges", "$name $kind start_ns end_ns duration_ns $host rank pid tid $domain open",
      write_ranges);

  const auto write_waits = [this](RowWriter& out) {
    for (const Wait& row : trace_.waits) {
      out.put(word_for(row.kind)).span(row).stream(row.stream);
      out.put(unless(0, row.correlation), unless(0, row.event)).end();
    }
  };
  add("waits", "$kind start_ns end_ns duration_ns $host rank pid gpu stream correlation event",
      write_waits);

  const auto write_overheads = [this](RowWriter& out) {
    for (const Overhead& row : trace_.overheads) {
      out.put(word_for(row.kind)).span(row).thread(row.thread).end();
    }
  };
  add("overheads", "$kind start_ns end_ns duration_ns $host rank pid tid", write_overheads);
}

void FlatTables::add_samples() {
  const auto write_samples = [this](const TakeRow& take) {
    for (const Sample& sample : trace_.samples) {
      const Stream& stream = trace_.streams[sample.stream];
      const Identity& source = trace_.processes[stream.process].identity;
      const Device& device = trace_.devices[static_cast<Index>(stream.device)];
      // A source without a date was moved to the trace's origin.
      const Time shift =
          wall_start(source) ? source.wall_origin : shifted(source.start, -trace_.origin);
      write_sample_row(sample, shifted(sample.time, shift),
                       {device.properties.ordinal, strings_[device.properties.name],
                        strings_[device.properties.uuid], strings_[device.host]},
                       take);
    }
  };
  tables_.push_back({"samples", sample_columns(), write_samples});
}

void FlatTables::add_descriptions() {
  const auto write_processes = [this](RowWriter& out) {
    for (Index index = 0; index < trace_.processes.size(); ++index) {
      const Identity& identity = trace_.processes[index].identity;
      if (identity.role == Role::kRecorder) continue;
      const Time origin = wall_start(identity) ? shifted(trace_.origin, identity.wall_origin) : 0;
      out.process(index).text(identity.command).put(unless(0, origin)).end();
    }
  };
  add("processes", "$host rank pid $command origin_unix_ns", write_processes);

  const auto write_streams = [this](RowWriter& out) {
    for (Index index = 0; index < trace_.streams.size(); ++index) {
      const Stream& row = trace_.streams[index];
      if (row.id == kNone) continue;
      const DeviceProperties& gpu = trace_.devices[static_cast<Index>(row.device)].properties;
      out.stream(index).put(word_for(row.kind)).text(gpu.name).text(gpu.uuid);
      out.put(unless(0, gpu.multiprocessors), unless(0, gpu.memory_bytes)).end();
    }
  };
  add("streams", "$host rank pid gpu stream $kind $gpu_name $gpu_uuid multiprocessors memory_bytes",
      write_streams);
}

}  // namespace warptrace

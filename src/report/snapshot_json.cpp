#include "report/snapshot_json.h"

#include "columns/column.h"
#include "columns/words.h"
#include "report/json_report.h"

namespace warptrace {
namespace {

void write_line_if_any(JsonWriter& json, const std::optional<SourceLine>& line) {
  json.key("where");
  line ? json.object([&] { write_source_line(json, *line); }) : json.value(std::nullopt);
}

}  // namespace

void write_snapshot_members(JsonWriter& json, const SnapshotSummary& snapshot) {
  const auto write_frame = [&json](const SourceLine& frame) { write_source_line(json, frame); };
  json.field("reason", known(snapshot.reason));
  json.field("start_ns", snapshot.span.start);
  json.field("end_ns", snapshot.span.end);
  json.field("late_start", snapshot.began_late);
  json.key("threads").objects(snapshot.threads, [&](const ThreadPlace& thread) {
    json.field("pid", thread.pid);
    json.field("tid", thread.tid);
    json.field("name", known(thread.name));
    json.field("state", known(word_for(thread.state)));
    json.field("inside", known(thread.inside));
    write_line_if_any(json, thread.line);
    json.key("python").objects(thread.python, write_frame);
    json.key("native").objects(thread.native, write_frame);
  });
  json.key("unfinished").objects(snapshot.unfinished, [&](const UnfinishedWork& work) {
    json.field("name", work.name);
    json.field("pid", work.pid);
    json.field("stream", work.stream);
    write_line_if_any(json, work.line);
  });
  json.key("slow_step");
  if (!snapshot.slow_step) return json.value(std::nullopt);
  json.object([&, step = *snapshot.slow_step] {
    json.field("start_ns", step.span.start);
    json.field("duration_ns", duration(step.span));
    json.field("idle_ns", step.idle);
    json.field("kernel", known(step.kernel));
    json.key("where").objects(step.where, [&](const LineShare& place) {
      write_source_line(json, place);
      json.field("ns", place.time);
    });
  });
}

}  // namespace warptrace

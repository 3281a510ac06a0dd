// What python/warptrace/_native.py calls, through ctypes. The two are shipped together, so this is
// no interface for others. Lists of text end with a null pointer.
#include <new>

#include "analysis/compared_runs.h"
#include "base/export.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "columns/trace_tables.h"
#include "library/interpreter.h"
#include "library/open_trace.h"
#include "library/request.h"
#include "report/diff_report.h"
#include "report/json_report.h"
#include "report/text_report.h"

namespace warptrace {
namespace {

std::vector<std::string> list_of(const char* const* texts) {
  std::vector<std::string> list;
  for (; *texts != nullptr; ++texts) list.emplace_back(*texts);
  return list;
}

Selection selection_of(const SelectionOptions& options) {
  Selection selection{.ignores_steps = options.ignores_steps};
  if (options.from != nullptr) selection.from = parse_duration(options.from);
  if (options.to != nullptr) selection.to = parse_duration(options.to);
  if (options.range != nullptr) selection.range = options.range;
  if (options.step != nullptr) selection.step = options.step;
  if (selection.from >= selection.to) throw Error("start must come before end");
  return selection;
}

template <class Make>
auto* new_object(Request* request, const Make& make) {
  decltype(make()) object;
  request->run([&] { object = make(); });
  return object.release();
}

}  // namespace

WARPTRACE_EXPORT const char* warptrace_version() { return WARPTRACE_VERSION; }
WARPTRACE_EXPORT void warptrace_attach(const Interpreter* python) { attach_interpreter(*python); }

WARPTRACE_EXPORT Request* warptrace_new_request() { return new (std::nothrow) Request(); }
WARPTRACE_EXPORT void warptrace_interrupt(Request* request) { request->is_interrupted = true; }
WARPTRACE_EXPORT const char* warptrace_outcome(const Request* request) {
  return request->outcome.c_str();
}
WARPTRACE_EXPORT const char* warptrace_answer(const Request* request) {
  return request->answer.c_str();
}

WARPTRACE_EXPORT void warptrace_free_request(Request* request) { delete request; }
WARPTRACE_EXPORT void warptrace_free_trace(OpenTrace* trace) { delete trace; }
WARPTRACE_EXPORT void warptrace_free_table(OpenTable* table) { delete table; }

// It answers with the trace's title.
WARPTRACE_EXPORT OpenTrace* warptrace_open(Request* request, const char* const* names,
                                           const char* fields, const SelectionOptions* options) {
  return new_object(request, [&] {
    auto trace = std::make_unique<OpenTrace>(list_of(names), fields, selection_of(*options));
    for (const TraceFiles::Skipped& skipped : trace->files().skipped)
      request->warnings.push_back(skipped.describe());
    request->answer = trace->files().title;
    return trace;
  });
}

WARPTRACE_EXPORT OpenTrace* warptrace_select(Request* request, const OpenTrace* trace,
                                             const SelectionOptions* options) {
  return new_object(request,
                    [&] { return std::make_unique<OpenTrace>(*trace, selection_of(*options)); });
}

WARPTRACE_EXPORT void warptrace_report(Request* request, const OpenTrace* trace, bool has_findings,
                                       std::size_t top) {
  request->run([&] {
    JsonWriter json(JsonWriter::Layout::kOneLine);
    write_report(json, trace->report(has_findings ? Depth::kCauses : Depth::kFigures), top);
    request->answer = json.text();
  });
}

WARPTRACE_EXPORT void warptrace_text(Request* request, const OpenTrace* trace, bool is_brief) {
  request->run([&] {
    request->answer =
        is_brief ? first_screen(trace->report(), {}) : text_report(trace->report(), {}, kUsualRows);
  });
}

WARPTRACE_EXPORT void warptrace_html(Request* request, const OpenTrace* trace, bool is_inline) {
  // A notebook keeps each output in its file, and sends it whole whenever it is saved.
  constexpr HtmlLimits kInNotebook{.slices = 100'000, .bytes = 4'000'000, .plot_steps = 100'000};
  request->run([&] { request->answer = trace->html(is_inline ? kInNotebook : HtmlLimits()); });
}

WARPTRACE_EXPORT void warptrace_diff(Request* request, const OpenTrace* before,
                                     const OpenTrace* after, std::size_t top) {
  const auto compared = [](const OpenTrace& trace) {
    return ComparedRun{trace.files().title, trace.selection(), trace.report()};
  };
  request->run(
      [&] { request->answer = json_diff(compare_runs(compared(*before), compared(*after)), top); });
}

// This and the next answer with names between spaces.
WARPTRACE_EXPORT void warptrace_table_names(Request* request) {
  request->run([&] { request->answer = join(trace_table_names(), " "); });
}

WARPTRACE_EXPORT OpenTable* warptrace_table(Request* request, const OpenTrace* trace,
                                            const char* name, const char* const* columns) {
  return new_object(request, [&] {
    auto table = std::make_unique<OpenTable>();
    run_in_parallel({[&] { *table = trace->table(name, list_of(columns)); },
                     [&] {
                       if (trace->is_held()) trace->warnings();
                     }});
    for (const Column& column : table->columns) request->answer += concat(column.key, " ");
    for (const Warning& warning : trace->warnings()) request->warnings.push_back(warning.message);
    return table;
  });
}

// The only one that is called with the GIL. Null is out of memory.
WARPTRACE_EXPORT void* warptrace_stream(const OpenTable* table, std::uint32_t main_thread) try {
  NextBatch next = table->start_reading();
  if (table->comes_in_pieces) next = polite_to_python(std::move(next), main_thread);
  return stream_capsule(table->columns, std::move(next));
} catch (const std::exception&) {
  return nullptr;
}

}  // namespace warptrace

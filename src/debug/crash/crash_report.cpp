#include "debug/crash/crash_report.h"

#include <algorithm>

#include "analysis/names.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "report/page.h"

namespace warptrace {
namespace {

constexpr std::size_t kMargin = 11;
constexpr std::size_t kFramesShown = 12;

std::string where(const StackFrame& frame) {
  return frame.line != 0 ? concat(frame.file, ":", frame.line) : frame.module;
}

void put_fact(Page& page, std::string_view label, std::string_view text) {
  if (text.empty()) return;
  page.cell(concat("  ", label), kMargin, Tone::kFaint);
  page.wrap(text, kMargin);
}

void put_stack(Page& page, std::string_view title, const Stack& stack) {
  if (stack.empty()) return;
  page.gap();
  page.put(title, Tone::kStrong).end_line();
  const std::size_t shown = std::min(stack.size(), kFramesShown);
  std::vector<std::string> names;
  std::size_t width = 0;
  for (std::size_t at = 0; at < shown; ++at) {
    names.push_back(stack[at].function.empty() ? "?"
                                               : elide(function_name(stack[at].function), 44));
    width = std::max(width, display_width(names.back()));
  }
  for (std::size_t at = 0; at < shown; ++at) {
    page.put("  ").cell(names[at], width + 2);
    page.put(where(stack[at]), stack[at].line != 0 ? Tone::kPlain : Tone::kFaint).end_line();
  }
  if (shown < stack.size())
    page.put(concat("  ", stack.size() - shown, " more, in --json"), Tone::kFaint).end_line();
}

std::string subject_of(const Crash& crash) {
  if (!crash.is_on_gpu) return "the program";
  if (!crash.kernel.empty()) return elide(function_name(crash.kernel), 120);
  return crash.is_in_graph ? "a node of a CUDA graph" : "something on the GPU";
}

std::string doubt_about(const Crash& crash) {
  if (!crash.noticed_in.empty()) {
    return concat("Every checked launch had ended well when ", crash.noticed_in,
                  " reported this, so suspect a copy, or a launch made from the GPU.");
  }
  if (!crash.other_suspects.empty())
    return concat("It may also have been ", join(crash.other_suspects, " or "),
                  ", running beside it.");
  if (crash.is_in_graph && !crash.kernel.empty() && crash.site.kernel.empty())
    return "It is the graph's first kernel that did not end; one on a parallel branch may be to "
           "blame.";
  return {};
}

void put_site(Page& page, const Crash& crash) {
  const FaultSite& site = crash.site;
  std::vector<std::string> places;
  for (const StackFrame& frame : site.stack) {
    if (frame.line != 0) places.push_back(where(frame));
  }
  for (std::size_t at = 0; at < places.size(); ++at)
    put_fact(page, at == 0 ? "at" : "from", places[at]);
  if (!crash.why_no_site.empty()) put_fact(page, "at", "no line: " + crash.why_no_site);
  put_fact(page, "what", site.detail);
  if (!site.block.empty()) {
    put_fact(page, "by",
             concat(site.thread.empty() ? "" : concat("thread (", site.thread, ") of "), "block (",
                    site.block, ")"));
  }
}

std::optional<std::string> or_null(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

void write_stack(JsonWriter& json, std::string_view key, const Stack& stack) {
  json.key(key).objects(stack, [&](const StackFrame& frame) {
    json.field("function", or_null(demangle(frame.function)));
    json.field("file", or_null(frame.file));
    json.field("line", frame.line != 0 ? std::optional(frame.line) : std::nullopt);
    json.field("module", or_null(frame.module));
  });
}

void write_triple(JsonWriter& json, std::string_view key, std::string_view triple) {
  if (triple.empty()) return json.field(key, std::nullopt);
  json.key(key).array([&] {
    for (const std::string_view part : split(triple, ','))
      json.value(parse_number<std::uint32_t>(part));
  });
}

void write_strings(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts) {
  json.key(key).array([&] {
    for (const std::string& text : texts) json.value(text);
  });
}

}  // namespace

std::string crash_as_text(const Crash& crash, TerminalStyle style) {
  Page page(style);
  const std::string_view title = crash.is_on_gpu ? "GPU fault: " : "Crash in host code: ";
  page.put(title, Tone::kWarning);
  page.wrap(concat(subject_of(crash), " ", crash.deed, "."), 2);
  put_site(page, crash);
  put_fact(page, "error",
           concat(crash.error, ", in process ", crash.pid,
                  crash.time ? concat(" after ", format_duration(*crash.time)) : ""));
  if (const auto& launch = crash.launch) {
    put_fact(page, "launch",
             concat("grid (", launch->grid, "), block (", launch->block, ") ",
                    crash.is_in_graph ? "in a graph " : "", "on stream ", launch->stream,
                    launch->gpu.empty() ? "" : " of " + launch->gpu));
  }
  put_fact(page, "range", join(crash.ranges, " > "));
  put_fact(page, "note", doubt_about(crash));

  // A path is of no use when it is cut.
  Page stacks(style, 400);
  const std::string_view launched =
      crash.is_in_graph ? "The graph was launched from" : "Launched from";
  put_stack(stacks, "Python", crash.python_stack);
  put_stack(stacks, crash.is_on_gpu ? launched : "Stack", crash.host_stack);

  Page earlier(style, std::min<std::size_t>(page.width(), 80));
  std::vector<Page::Row> rows = {{"Before it, the latest last", "stream", "time"}};
  for (const Crash::Earlier& operation : crash.earlier)
    rows.push_back({operation.name, concat(operation.stream), format_duration(operation.duration)});
  if (!crash.earlier.empty()) earlier.table(rows);

  std::vector<std::string> parts = {page.text(), stacks.text(), earlier.text()};
  std::erase(parts, "");
  return join(parts, "\n");
}

std::string crash_as_json(const std::optional<Crash>& found, bool was_checked, int exit_status) {
  const Crash crash = found.value_or(Crash{});
  const StackFrame* place = place_of(crash);
  const Crash::Launch launch = crash.launch.value_or(Crash::Launch{});
  JsonWriter json(JsonWriter::Layout::kOneLine);
  json.object([&] {
    json.field("kernel", or_null(function_name(crash.kernel)));
    json.field("error", or_null(crash.error));
    json.field("file", or_null(place != nullptr ? place->file : ""));
    json.field("line", place != nullptr ? std::optional(place->line) : std::nullopt);
    json.field("message", or_null(found ? concat(subject_of(crash), " ", crash.deed) : ""));
    json.field("detail", or_null(crash.site.detail));
    json.field("note", or_null(doubt_about(crash)));
    json.field("signature", or_null(demangle(crash.kernel)));
    json.field("in_graph", crash.is_in_graph);
    write_triple(json, "grid", launch.grid);
    write_triple(json, "block", launch.block);
    json.field("stream", crash.launch ? std::optional(launch.stream) : std::nullopt);
    write_triple(json, "faulting_block", crash.site.block);
    write_triple(json, "faulting_thread", crash.site.thread);
    write_strings(json, "ranges", crash.ranges);
    json.field("line_from", or_null(place != nullptr ? crash.site.source : ""));
    write_stack(json, "device_stack", crash.site.stack);
    write_stack(json, "host_stack", crash.host_stack);
    write_stack(json, "python_stack", crash.python_stack);
    json.key("last_operations").objects(crash.earlier, [&](const Crash::Earlier& operation) {
      json.field("name", operation.name);
      json.field("stream", operation.stream);
      json.field("duration_ns", operation.duration);
    });
    json.field("pid", found ? std::optional(crash.pid) : std::nullopt);
    json.field("checked", was_checked);
    json.field("exit_status", exit_status);
  });
  return concat(trim(json.text()), "\n");
}

}  // namespace warptrace

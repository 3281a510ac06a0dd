#include "formats/chrome/chrome_importer.h"

#include "base/text.h"
#include "base/units.h"
#include "formats/chrome/document.h"
#include "formats/foreign_files.h"
#include "formats/kineto/kineto_events.h"
#include "formats/xla/xla_events.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// Kineto gives each event a category, and XLA gives none.
class Dialects : public ChromeHandler {
 public:
  explicit Dialects(ImportedProcess& process) : kineto(process), process_(process) {}

  void on_events(std::span<const ChromeEvent> events) override {
    for (const ChromeEvent& event : events) {
      if (event.phase == 'M' || !event.category.empty()) kineto.add(event);
      if (event.phase == 'M' || event.category.empty()) xla.add(event);
      const bool is_span = event.phase == 'X' || event.phase == 'B' || event.phase == 'b';
      if (is_span && event.category.empty() && !process_.has_operations())
        uncategorised.add(event, "");
    }
  }

  void on_metadata(std::string_view key, std::string_view text) override {
    kineto.add_metadata(key, text);
  }

  KinetoEvents kineto;
  XlaEvents xla;
  UnreadEvents uncategorised;  // all unread, if it turns out that no work was found

 private:
  const ImportedProcess& process_;
};

// For a file in which no GPU work was found.
void refuse_if_not_understood(const Dialects& dialects) {
  const KinetoEvents& kineto = dialects.kineto;
  if (kineto.unread().has_device_work(kineto.process_names()) ||
      dialects.uncategorised.has_device_work(kineto.process_names()))
    throw NotATrace(
        "it is a Chrome trace whose GPU events are in a form that warptrace does not know");
  const bool is_known = kineto.has_metadata() || kineto.has_known_events() ||
                        (dialects.xla.is_xla() && dialects.xla.event_count() > 0);
  if (!is_known && kineto.unread().count() + dialects.uncategorised.count() > 0)
    throw NotATrace("it is a Chrome trace, but not one of PyTorch, JAX or TensorFlow 2");
}

void note_repairs(const JsonRepairs& repairs, ImportedProcess& process) {
  std::vector<std::string> items;
  const auto list = [&items](std::uint64_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) items.push_back(concat(count_of(count, noun), rest));
  };
  list(repairs.bare_words, "bare word", " such as inf");
  list(repairs.missing_values, "missing value", "");
  list(repairs.backslashes, "string", " with unescaped backslashes");
  list(repairs.quotes, "string", " with unescaped quotes");
  list(repairs.characters, "string", " with control characters or invalid UTF-8");
  list(repairs.lost_metadata, "piece", " of unreadable metadata, which was skipped");
  if (!items.empty()) {
    process.add_notice("repaired",
                       concat("The file is not valid JSON. Repaired: ", join(items, ", "), "."));
  }
  if (repairs.lost_events > 0) {
    process.add_notice("damaged-input",
                       "Lost at least {count} event(s) whose JSON is beyond repair, so some "
                       "stretches may look idle that were not.",
                       repairs.lost_events);
  }
}

}  // namespace

bool looks_like_json(std::string_view start) {
  start = trim(start);
  if (!start.starts_with('{') && !start.starts_with('[')) return false;
  const std::string_view rest = trim(start.substr(1));
  return rest.empty() || contains("\"{[]}", rest.substr(0, 1));
}

void import_chrome_json(Input& input, BatchSink& sink) {
  ImportedProcess process(sink);
  Dialects dialects(process);
  const DocumentSummary summary = read_chrome_document(input.bytes(), dialects);
  if (!summary.has_events) {
    if (input.bytes().is_damaged() || (summary.is_cut && dialects.kineto.has_metadata())) {
      throw Error("it is JSON that is cut short before its first event",
                  "Copy or export it again.");
    }
    throw NotATrace("it is JSON, but has no trace events");
  }

  const bool is_xla = dialects.xla.is_xla();
  if (is_xla) dialects.xla.finish(process);
  if (!process.has_operations()) refuse_if_not_understood(dialects);
  Identity identity = dialects.kineto.finish();
  identity.start = process.first_time();
  note_repairs(summary.repairs, process);
  if (!is_xla && dialects.xla.event_count() > 0) {
    process.add_notice("unknown-records",
                       "Skipped {count} event(s) that have no category and are not XLA's either.",
                       dialects.xla.event_count());
  }
  if (summary.is_cut) {
    process.add_notice("cut",
                       "The file is cut short, so the events that followed are lost. It is not in "
                       "order of time: they may be from any moment, and be all of the GPU's work. "
                       "Copy or export it again.");
  } else if (input.bytes().is_damaged()) {
    process.add_notice("damaged-input",
                       "The gzip checksum is missing or wrong, so figures may be too. Copy the "
                       "file again in binary mode.");
  }
  const bool is_whole =
      !summary.is_cut && summary.repairs.lost_events == 0 && !input.bytes().is_damaged();
  process.finish(identity, is_xla ? "xla" : property::kKineto, is_whole);
}

}  // namespace warptrace

#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "formats/byte_stream.h"
#include "formats/chrome/events.h"

namespace warptrace {

// Is called in the order of the file, though not always on one thread.
class ChromeHandler {
 public:
  virtual ~ChromeHandler() = default;

  virtual void on_events(std::span<const ChromeEvent> events) = 0;
  // A key beside the list of events. `text` is as JsonCursor::value() gives it.
  virtual void on_metadata(std::string_view key, std::string_view text) = 0;
};

struct DocumentSummary {
  JsonRepairs repairs;
  bool has_events = false;  // a traceEvents key, or a bare list with an event in it
  bool is_cut = false;
};

// Streams a Chrome trace through a few threads, holding only some pieces of it at a time.
// Throws Error past the limits on nesting and on the size of one value.
DocumentSummary read_chrome_document(ByteStream& bytes, ChromeHandler& handler,
                                     std::size_t piece_size = std::size_t{256} << 10);

}  // namespace warptrace

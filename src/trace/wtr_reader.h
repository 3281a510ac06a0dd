#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "trace/batch_sink.h"

namespace warptrace {

// Whether a file that starts with these bytes is a recording, if perhaps a damaged one.
bool looks_like_wtr(std::string_view start);

// Reads all that is intact, and notes the rest in Trace::damage. Throws Error if the file is no
// recording, or one of a newer major version.
Trace read_wtr(File& file);
Trace read_wtr(std::string_view bytes);

// `next_piece` returns the input bit by bit, and then an empty piece.
void read_wtr(const std::function<std::string_view()>& next_piece, BatchSink& sink);

}  // namespace warptrace

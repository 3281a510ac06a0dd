#pragma once

#include <string_view>

#include "formats/input.h"
#include "trace/batch_sink.h"

namespace warptrace {

// A format that can be read. Each folder of src/formats offers one, and import.cpp lists them.
struct Importer {
  bool (*recognizes)(std::string_view start);
  // Throws Error with a cause that reads well after "cannot read FILE: ".
  void (*read)(Input& input, BatchSink& sink);
};

// Reads a trace of any format, told by its content.
// Throws Error, saying what the input seems to be, if it is none.
void import_trace(Input& input, BatchSink& sink);

// Whether it is a .wtr file in which a reader can jump about.
bool is_plain_recording(Input& input);

// Whether import_trace() would find a trace or a log in it, as far as its start tells. Other JSON,
// such as a job's settings, is none.
bool holds_trace(Input& input);
bool is_smi_log(Input& input);

}  // namespace warptrace

// Nsight Systems' own .nsys-rep and .qdrep files, whose format only nsys can read.
#pragma once

#include <string_view>

#include "formats/input.h"
#include "trace/batch_sink.h"

namespace warptrace {

bool looks_like_nsys_report(std::string_view start);

// Runs `nsys export` into a temporary folder. Without nsys, throws Error with that command.
void import_nsys_report(Input& input, BatchSink& sink);

}  // namespace warptrace

#pragma once

#include <string_view>

#include "formats/input.h"
#include "trace/batch_sink.h"

namespace warptrace {

bool looks_like_json(std::string_view start);

// Reads the Chrome trace JSON of PyTorch's Kineto, and of JAX and TensorFlow.
void import_chrome_json(Input& input, BatchSink& sink);

}  // namespace warptrace

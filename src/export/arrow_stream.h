#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "export/arrow_abi.h"
#include "export/arrow_batch.h"

namespace warptrace {

// Gives nothing at the end. What it throws becomes the stream's error.
using NextBatch = std::function<std::optional<ArrowBatch>()>;

// The arrays that it hands out share the batches' memory, and may outlive it.
ArrowArrayStream make_arrow_stream(std::vector<Column> columns, NextBatch next);

}  // namespace warptrace

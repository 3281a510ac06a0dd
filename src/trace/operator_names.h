// PyTorch's emit_nvtx() numbers each run of an operator in its range's name, as in
// "aten::mm, seq = 7, op_id = 52". To us those are runs of one operator.
#pragma once

#include <string_view>

#include "trace/batch.h"

namespace warptrace {

// "aten::mm" for that; any other name as it is.
std::string_view without_serial_numbers(std::string_view range_name);

// Turns the batch's numbered ranges into operators with plain names.
void fold_numbered_ranges(Batch& batch);

}  // namespace warptrace

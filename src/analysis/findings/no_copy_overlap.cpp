#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> no_copy_overlap(const Case& facts) {
  const Trace& trace = facts.trace;
  const bool already_overlaps = std::ranges::all_of(facts.devices, [](const DeviceSummary& device) {
    return device.copy_kernel_overlap >= std::min(device.copy_time, device.kernel_time) / 2;
  });
  if (already_overlaps) return std::nullopt;

  // Pageable copies cannot overlap until they are pinned, which is a finding of its own.
  const auto is_transfer = [&](const Operation& copy, CopyDirection direction) {
    const Work& work = trace.work_of(copy);
    return work.kind == WorkKind::kCopy && work.direction == direction &&
           work.bytes >= kSmallCopyBytes && work.from != MemoryKind::kPageable &&
           work.to != MemoryKind::kPageable;
  };
  const auto is_kernel = [&](const Operation& operation) {
    return trace.work_of(operation).kind == WorkKind::kKernel;
  };
  // The next upload need not wait for the last result, nor the next kernel for the last download.
  const auto could_overlap = [&](const Operation& earlier, const Operation& later) {
    const bool follows_download = is_transfer(earlier, CopyDirection::kDeviceToHost);
    return (is_transfer(later, CopyDirection::kHostToDevice) &&
            (is_kernel(earlier) || follows_download)) ||
           (follows_download && is_kernel(later));
  };

  Evidence copies;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Index previous = facts.dependencies.previous[index];
    const Operation& operation = trace.operations[index];
    if (previous == kNone || !could_overlap(trace.operations[previous], operation)) continue;
    const Operation& copy = is_kernel(operation) ? trace.operations[previous] : operation;
    copies.add({copy.start, copy.end}, &copy);
  }
  if (copies.operation == nullptr || !facts.matters(copies.total)) return std::nullopt;
  return facts.price(
      {.keeps_stream_order = std::not_fn(could_overlap), .keeps_own_sort = true}, copies,
      {.id = "no-copy-overlap",
       .message =
           concat(count_of(copies.count, "copy", "copies"), " (", format_duration(copies.total),
                  ") took turns with kernels in one stream, such as the ",
                  facts.name_of(*copies.operation)),
       .fix = "Copy on a second stream into alternating buffers, so that the next chunk travels "
              "while this one is worked on. The kernels keep their order."});
}

}  // namespace warptrace

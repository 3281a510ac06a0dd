#include "analysis/findings/rule_context.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Pageable copies cannot overlap until they are pinned, which is a finding of its own.
bool is_pinned_transfer(const Work& work, CopyDirection direction) {
  return work.kind == WorkKind::kCopy && work.direction == direction &&
         work.bytes >= kSmallCopyBytes && work.from != MemoryKind::kPageable &&
         work.to != MemoryKind::kPageable;
}

// Each chunk has a stream, but a copy engine takes its work in the order of issue: a download that
// waits for its kernel holds up the next stream's upload.
std::optional<Finding> behind_other_streams(const RuleContext& context) {
  const Trace& trace = context.trace;
  Instances uploads(context);
  for (const Index index : context.operations()) {
    const Operation& upload = trace.operations[index];
    if (!is_pinned_transfer(trace.work_of(upload), CopyDirection::kHostToDevice)) continue;
    const Blocker blocker = context.blockers.of(index);
    if (blocker.kind != Blocker::Kind::kRoom) continue;
    const Operation& other = trace.operations[blocker.operation];
    if (other.end <= upload.start &&
        is_pinned_transfer(trace.work_of(other), CopyDirection::kDeviceToHost))
      uploads.add({context.blockers.in_the_program(index).until, upload.start}, &upload);
  }
  if (uploads.operation == nullptr || !context.matters(uploads.total)) return std::nullopt;
  return context.estimate_saving(
      {.uploads_go_first = true}, uploads,
      {.message = concat(context.how_many(uploads.count, "upload"),
                         " on separate streams queued for the copy engine behind "
                         "another stream's download, such as the ",
                         context.name_of(*uploads.operation)),
       .fix = "This GPU copies in the order of issue, one way at a time. Issue all uploads first, "
              "then the kernels, then the downloads."});
}

std::optional<Finding> within_one_stream(const RuleContext& context) {
  const Trace& trace = context.trace;
  const auto is_transfer = [&](const Operation& copy, CopyDirection direction) {
    return is_pinned_transfer(trace.work_of(copy), direction);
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

  Instances copies(context);
  for (const Index index : context.operations()) {
    const Index previous = context.dependencies.previous[index];
    const Operation& operation = trace.operations[index];
    if (previous == kNone || !could_overlap(trace.operations[previous], operation)) continue;
    const Operation& copy = is_kernel(operation) ? trace.operations[previous] : operation;
    copies.add({copy.start, copy.end}, &copy);
  }
  if (copies.operation == nullptr || !context.matters(copies.total)) return std::nullopt;
  return context.estimate_saving(
      {.keeps_stream_order = std::not_fn(could_overlap), .keeps_own_sort = true}, copies,
      {.message = concat(context.tally(copies, "copy", "copies"),
                         " took turns with kernels in one stream, such as the ",
                         context.name_of(*copies.operation)),
       .fix = context.fix(Remedy::kOverlapCopies) + " The kernels keep their order."});
}

}  // namespace

std::optional<Finding> no_copy_overlap(const RuleContext& context) {
  const bool already_overlaps =
      std::ranges::all_of(context.devices, [](const DeviceSummary& device) {
        return device.copy_kernel_overlap >= std::min(device.copy_time, device.kernel_time) / 2;
      });
  if (already_overlaps) return std::nullopt;
  std::optional<Finding> finding = within_one_stream(context);
  return finding ? finding : behind_other_streams(context);
}

}  // namespace warptrace

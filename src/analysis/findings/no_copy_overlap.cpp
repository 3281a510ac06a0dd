#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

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
std::optional<Finding> behind_other_streams(const Case& facts) {
  const Trace& trace = facts.trace;
  Evidence uploads;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& upload = trace.operations[index];
    if (!is_pinned_transfer(trace.work_of(upload), CopyDirection::kHostToDevice)) continue;
    const Blocker blocker = facts.blockers.of(index);
    if (blocker.kind != Blocker::Kind::kRoom) continue;
    const Operation& other = trace.operations[blocker.operation];
    if (other.end <= upload.start &&
        is_pinned_transfer(trace.work_of(other), CopyDirection::kDeviceToHost))
      uploads.add({facts.blockers.in_the_program(index).until, upload.start}, &upload);
  }
  if (uploads.operation == nullptr || !facts.matters(uploads.total)) return std::nullopt;
  return facts.price(
      {.uploads_go_first = true}, uploads,
      {.id = "no-copy-overlap",
       .message = concat(count_of(uploads.count, "upload"),
                         " on separate streams queued for the copy engine behind "
                         "another stream's download, such as the ",
                         facts.name_of(*uploads.operation)),
       .fix = "This GPU copies in the order of issue, one way at a time. Issue all uploads first, "
              "then the kernels, then the downloads."});
}

std::optional<Finding> within_one_stream(const Case& facts) {
  const Trace& trace = facts.trace;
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

}  // namespace

std::optional<Finding> no_copy_overlap(const Case& facts) {
  const bool already_overlaps = std::ranges::all_of(facts.devices, [](const DeviceSummary& device) {
    return device.copy_kernel_overlap >= std::min(device.copy_time, device.kernel_time) / 2;
  });
  if (already_overlaps) return std::nullopt;
  std::optional<Finding> finding = within_one_stream(facts);
  return finding ? finding : behind_other_streams(facts);
}

}  // namespace warptrace

#include "collector/conversions.h"

namespace warptrace {
namespace {

CopyDirection direction(cupti::CopyKind kind) {
  using enum cupti::CopyKind;
  switch (kind) {
    case kHostToDevice:
    case kHostToArray:
      return CopyDirection::kHostToDevice;
    case kDeviceToHost:
    case kArrayToHost:
      return CopyDirection::kDeviceToHost;
    case kArrayToArray:
    case kArrayToDevice:
    case kDeviceToArray:
    case kDeviceToDevice:
      return CopyDirection::kDeviceToDevice;
    case kHostToHost:
      return CopyDirection::kHostToHost;
    case kPeer:
      return CopyDirection::kPeer;
  }
  return CopyDirection::kUnspecified;
}

Work copy_work(const auto& record) {
  return {.bytes = record.bytes,
          .graph_node = record.graph_node,
          .graph = record.graph,
          .kind = WorkKind::kCopy,
          .direction = direction(record.copy_kind),
          .from = memory_kind(record.from),
          .to = memory_kind(record.to)};
}

}  // namespace

MemoryKind memory_kind(cupti::MemoryKind kind) {
  switch (kind) {
    case cupti::MemoryKind::kPageable:
      return MemoryKind::kPageable;
    case cupti::MemoryKind::kPinned:
      return MemoryKind::kPinned;
    case cupti::MemoryKind::kDevice:
    case cupti::MemoryKind::kArray:
    case cupti::MemoryKind::kDeviceStatic:
      return MemoryKind::kDevice;
    case cupti::MemoryKind::kManaged:
    case cupti::MemoryKind::kManagedStatic:
      return MemoryKind::kManaged;
  }
  return MemoryKind::kUnspecified;
}

Work unnamed_work(const cupti::Memcpy& record) { return copy_work(record); }

Work unnamed_work(const cupti::PeerMemcpy& record) {
  Work work = copy_work(record);
  work.direction = CopyDirection::kPeer;
  work.peer_from = ordinal(record.from_device);
  work.peer_to = ordinal(record.to_device);
  return work;
}

Work unnamed_work(const cupti::Memset& record) {
  return {.bytes = record.bytes,
          .graph_node = record.graph_node,
          .graph = record.graph,
          .kind = WorkKind::kMemset,
          .to = memory_kind(static_cast<cupti::MemoryKind>(record.memory_kind))};
}

Work unnamed_work(const cupti::GraphTrace& record) {
  return {.graph = record.graph, .kind = WorkKind::kGraph};
}

Work unnamed_work(const cupti::Decompression& record) {
  return decompression_of(record.bytes, record.count);
}

StreamKind stream_kind(cupti::StreamFlag flag) {
  switch (flag) {
    case cupti::StreamFlag::kDefault:
      return StreamKind::kBlocking;
    case cupti::StreamFlag::kNonBlocking:
      return StreamKind::kNonBlocking;
    case cupti::StreamFlag::kNull:
      return StreamKind::kLegacyDefault;
  }
  return StreamKind::kUnspecified;
}

OverheadKind overhead_kind(cupti::OverheadKind kind) {
  switch (kind) {
    case cupti::OverheadKind::kDriverCompiler:
      return OverheadKind::kCompiling;
    case cupti::OverheadKind::kModuleLoading:
    case cupti::OverheadKind::kLazyFunctionLoading:
      return OverheadKind::kModuleLoading;
    case cupti::OverheadKind::kCommandBufferFull:
      return OverheadKind::kCommandBufferFull;
    default:
      return OverheadKind::kProfiler;
  }
}

}  // namespace warptrace

// Holds our declarations of NVIDIA's ABI against NVIDIA's own headers. Compiling it is the test.
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#include <bit>
#include <cstddef>
#include <type_traits>

#include "nvidia/cupti_abi.h"
#include "nvidia/driver.h"
#include "nvidia/launch_abi.h"
#include "nvidia/nvtx_abi.h"

// Where we declare an array, its first element stands beside their field.
template <class T>
constexpr std::size_t kElementSize = sizeof(T);
template <>
constexpr std::size_t kElementSize<std::array<std::uint32_t, 3>> = sizeof(std::uint32_t);

// NOLINTBEGIN(bugprone-sizeof-expression): some fields are pointers
#define FIELD(ours, theirs)                                         \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                kElementSize<decltype(Ours::ours)> == sizeof(std::declval<Theirs>().theirs))
#define VALUE(ours, theirs) \
  static_assert(static_cast<std::uint32_t>(ours) == static_cast<std::uint32_t>(theirs))

namespace warptrace::cupti {

namespace kernel_layout {
using Ours = Kernel;
using Theirs = CUpti_ActivityKernel9;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(registers, registersPerThread);
FIELD(start, start);
FIELD(end, end);
FIELD(device, deviceId);
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(grid, gridX);
FIELD(block, blockX);
FIELD(static_shared, staticSharedMemory);
FIELD(dynamic_shared, dynamicSharedMemory);
FIELD(local_per_thread, localMemoryPerThread);
FIELD(correlation, correlationId);
FIELD(name, name);
FIELD(graph_node, graphNodeId);
FIELD(graph, graphId);
FIELD(cluster, clusterX);
}  // namespace kernel_layout

namespace memcpy_layout {
using Ours = Memcpy;
using Theirs = CUpti_ActivityMemcpy5;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(copy_kind, copyKind);
FIELD(from, srcKind);
FIELD(to, dstKind);
FIELD(bytes, bytes);
FIELD(start, start);
FIELD(end, end);
FIELD(device, deviceId);
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(correlation, correlationId);
FIELD(graph_node, graphNodeId);
FIELD(graph, graphId);
}  // namespace memcpy_layout

namespace peer_memcpy_layout {
using Ours = PeerMemcpy;
using Theirs = CUpti_ActivityMemcpyPtoP4;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(copy_kind, copyKind);
FIELD(from, srcKind);
FIELD(to, dstKind);
FIELD(bytes, bytes);
FIELD(start, start);
FIELD(end, end);
FIELD(device, deviceId);
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(from_device, srcDeviceId);
FIELD(to_device, dstDeviceId);
FIELD(correlation, correlationId);
FIELD(graph_node, graphNodeId);
FIELD(graph, graphId);
}  // namespace peer_memcpy_layout

namespace memset_layout {
using Ours = Memset;
using Theirs = CUpti_ActivityMemset4;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(bytes, bytes);
FIELD(start, start);
FIELD(end, end);
FIELD(device, deviceId);
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(correlation, correlationId);
FIELD(memory_kind, memoryKind);
FIELD(graph_node, graphNodeId);
FIELD(graph, graphId);
}  // namespace memset_layout

namespace graph_trace_layout {
using Ours = GraphTrace;
using Theirs = CUpti_ActivityGraphTrace;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(correlation, correlationId);
FIELD(start, start);
FIELD(end, end);
FIELD(device, deviceId);
FIELD(graph, graphId);
FIELD(context, contextId);
FIELD(stream, streamId);
}  // namespace graph_trace_layout

namespace unified_memory_counter_layout {
using Ours = UnifiedMemoryCounter;
using Theirs = CUpti_ActivityUnifiedMemoryCounter2;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(counter, counterKind);
FIELD(bytes, value);
FIELD(start, start);
FIELD(end, end);
FIELD(from_device, srcId);
FIELD(to_device, dstId);
}  // namespace unified_memory_counter_layout

namespace api_layout {
using Ours = Api;
using Theirs = CUpti_ActivityAPI;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(callback_id, cbid);
FIELD(start, start);
FIELD(end, end);
FIELD(thread, threadId);
FIELD(correlation, correlationId);
FIELD(result, returnValue);
}  // namespace api_layout

namespace memory_layout {
using Ours = Memory;
using Theirs = CUpti_ActivityMemory3;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(operation, memoryOperationType);
FIELD(memory_kind, memoryKind);
FIELD(correlation, correlationId);
FIELD(address, address);
FIELD(bytes, bytes);
FIELD(time, timestamp);
FIELD(device, deviceId);
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(is_async, isAsync);
FIELD(pool_type, memoryPoolConfig.memoryPoolType);
FIELD(pool_bytes, memoryPoolConfig.pool.size);
static_assert(kLocalPool == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL);
}  // namespace memory_layout

namespace overhead_layout {
using Ours = Overhead;
using Theirs = CUpti_ActivityOverhead;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(overhead, overheadKind);
FIELD(object_kind, objectKind);
FIELD(thread, objectId.pt.threadId);
FIELD(start, start);
FIELD(end, end);
}  // namespace overhead_layout

namespace device_layout {
using Ours = Device;
using Theirs = CUpti_ActivityDevice4;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(memory_kilobytes_per_second, globalMemoryBandwidth);
FIELD(memory_bytes, globalMemorySize);
FIELD(warp_size, numThreadsPerWarp);
FIELD(clock_khz, coreClockRate);
FIELD(copy_engines, numMemcpyEngines);
FIELD(multiprocessors, numMultiprocessors);
FIELD(warps_per_multiprocessor, maxWarpsPerMultiprocessor);
FIELD(blocks_per_multiprocessor, maxBlocksPerMultiprocessor);
FIELD(shared_per_multiprocessor, maxSharedMemoryPerMultiprocessor);
FIELD(registers_per_multiprocessor, maxRegistersPerMultiprocessor);
FIELD(compute_major, computeCapabilityMajor);
FIELD(compute_minor, computeCapabilityMinor);
FIELD(id, id);
FIELD(uuid, uuid);
FIELD(name, name);
FIELD(is_visible, isCudaVisible);
FIELD(is_mig, isMigEnabled);
FIELD(mig_uuid, migUuid);
}  // namespace device_layout

namespace context_layout {
using Ours = Context;
using Theirs = CUpti_ActivityContext;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(context, contextId);
FIELD(device, deviceId);
FIELD(null_stream, nullStreamId);
}  // namespace context_layout

namespace stream_layout {
using Ours = Stream;
using Theirs = CUpti_ActivityStream;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(priority, priority);
FIELD(flag, flag);
}  // namespace stream_layout

namespace counter_config_layout {
using Ours = CounterConfig;
using Theirs = CUpti_ActivityUnifiedMemoryCounterConfig;
static_assert(sizeof(Ours) == sizeof(Theirs));
FIELD(scope, scope);
FIELD(counter, kind);
FIELD(device, deviceId);
FIELD(enable, enable);
}  // namespace counter_config_layout

namespace callback_data_layout {
using Ours = CallbackData;
using Theirs = CUpti_CallbackData;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(site, callbackSite);
FIELD(function, functionName);
FIELD(arguments, functionParams);
FIELD(result, functionReturnValue);
FIELD(kernel, symbolName);
FIELD(context, context);
FIELD(context_id, contextUid);
FIELD(correlation, correlationId);
}  // namespace callback_data_layout

namespace launch_layout {
using Ours = cuda::LaunchArguments;
using Theirs = cuLaunchKernel_params;
FIELD(stream, hStream);
static_assert(offsetof(Ours, stream) == offsetof(cuLaunchCooperativeKernel_params, hStream));
static_assert(offsetof(cuLaunchKernelEx_params, config) == 0);
static_assert(offsetof(cuda::LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
static_assert(offsetof(cuda::GraphLaunchArguments, stream) ==
              offsetof(cuGraphLaunch_params, hStream));
VALUE(cuda::kErrorNotReady, CUDA_ERROR_NOT_READY);
VALUE(cuda::kCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
}  // namespace launch_layout

namespace resource_data_layout {
using Ours = ResourceData;
using Theirs = CUpti_ResourceData;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(context, context);
FIELD(descriptor, resourceDescriptor);
}  // namespace resource_data_layout

namespace graph_data_layout {
using Ours = GraphData;
using Theirs = CUpti_GraphData;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(node, node);
FIELD(original_node, originalNode);
}  // namespace graph_data_layout

namespace state_data_layout {
using Ours = StateData;
using Theirs = CUpti_StateData;
static_assert(sizeof(Ours) <= sizeof(Theirs));
FIELD(message, notification.message);
}  // namespace state_data_layout

namespace nvtx_event_attributes_layout {
using Ours = nvtx::EventAttributes;
using Theirs = nvtxEventAttributes_v2;
static_assert(sizeof(Ours) == sizeof(Theirs));
FIELD(size, size);
FIELD(message_type, messageType);
FIELD(message, message);
}  // namespace nvtx_event_attributes_layout

namespace nvtx_callbacks_layout {
using Ours = nvtx::Callbacks;
using Theirs = NvtxExportTableCallbacks;
static_assert(sizeof(Ours) == sizeof(Theirs));
FIELD(size, struct_size);
FIELD(get_slots, GetModuleFunctionTable);
}  // namespace nvtx_callbacks_layout

VALUE(Result::kSuccess, CUPTI_SUCCESS);
VALUE(Result::kInvalidDevice, CUPTI_ERROR_INVALID_DEVICE);
VALUE(Result::kMaxLimitReached, CUPTI_ERROR_MAX_LIMIT_REACHED);
VALUE(Result::kNotInitialized, CUPTI_ERROR_NOT_INITIALIZED);
VALUE(Result::kMultipleSubscribers, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);

VALUE(Kind::kInvalid, CUPTI_ACTIVITY_KIND_INVALID);
VALUE(Kind::kMemcpy, CUPTI_ACTIVITY_KIND_MEMCPY);
VALUE(Kind::kMemset, CUPTI_ACTIVITY_KIND_MEMSET);
VALUE(Kind::kDriver, CUPTI_ACTIVITY_KIND_DRIVER);
VALUE(Kind::kRuntime, CUPTI_ACTIVITY_KIND_RUNTIME);
VALUE(Kind::kDevice, CUPTI_ACTIVITY_KIND_DEVICE);
VALUE(Kind::kContext, CUPTI_ACTIVITY_KIND_CONTEXT);
VALUE(Kind::kConcurrentKernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
VALUE(Kind::kOverhead, CUPTI_ACTIVITY_KIND_OVERHEAD);
VALUE(Kind::kPeerMemcpy, CUPTI_ACTIVITY_KIND_MEMCPY2);
VALUE(Kind::kUnifiedMemoryCounter, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
VALUE(Kind::kStream, CUPTI_ACTIVITY_KIND_STREAM);
VALUE(Kind::kMemory, CUPTI_ACTIVITY_KIND_MEMORY2);
VALUE(Kind::kGraphTrace, CUPTI_ACTIVITY_KIND_GRAPH_TRACE);

VALUE(Attribute::kZeroedBuffers, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER);
VALUE(Attribute::kTimesInHostMemory, CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED);
VALUE(Attribute::kPerThreadBuffers, CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER);

VALUE(CopyKind::kHostToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
VALUE(CopyKind::kDeviceToHost, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
VALUE(CopyKind::kHostToArray, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
VALUE(CopyKind::kArrayToHost, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
VALUE(CopyKind::kArrayToArray, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA);
VALUE(CopyKind::kArrayToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD);
VALUE(CopyKind::kDeviceToArray, CUPTI_ACTIVITY_MEMCPY_KIND_DTOA);
VALUE(CopyKind::kDeviceToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
VALUE(CopyKind::kHostToHost, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
VALUE(CopyKind::kPeer, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);

VALUE(MemoryKind::kPageable, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
VALUE(MemoryKind::kPinned, CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
VALUE(MemoryKind::kDevice, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
VALUE(MemoryKind::kArray, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY);
VALUE(MemoryKind::kManaged, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
VALUE(MemoryKind::kDeviceStatic, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC);
VALUE(MemoryKind::kManagedStatic, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);

VALUE(StreamFlag::kDefault, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
VALUE(StreamFlag::kNonBlocking, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
VALUE(StreamFlag::kNull, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL);

VALUE(OverheadKind::kDriverCompiler, CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER);
VALUE(OverheadKind::kBufferFlush, CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH);
VALUE(OverheadKind::kModuleLoading, CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING);
VALUE(OverheadKind::kLazyFunctionLoading, CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING);
VALUE(OverheadKind::kCommandBufferFull, CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL);

VALUE(CounterKind::kHostToDevice, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD);
VALUE(CounterKind::kDeviceToHost, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH);
VALUE(CounterKind::kDeviceToDevice, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD);

VALUE(Domain::kDriver, CUPTI_CB_DOMAIN_DRIVER_API);
VALUE(Domain::kRuntime, CUPTI_CB_DOMAIN_RUNTIME_API);
VALUE(Domain::kResource, CUPTI_CB_DOMAIN_RESOURCE);
VALUE(Domain::kState, CUPTI_CB_DOMAIN_STATE);

VALUE(kFlushForced, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
VALUE(kSystemThreadIds, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
VALUE(kNoId, CUPTI_SYNCHRONIZATION_INVALID_VALUE);
VALUE(kObjectThread, CUPTI_ACTIVITY_OBJECT_THREAD);
VALUE(kMemoryRelease, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
VALUE(kScopeAllDevices, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES);
VALUE(kContextCreated, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
VALUE(kContextEnding, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
VALUE(kApiExit, CUPTI_API_EXIT);
VALUE(kGraphNodeCreated, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
VALUE(kGraphNodeCloned, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
VALUE(kFatalError, CUPTI_CBID_STATE_FATAL_ERROR);
VALUE(kApiEnter, CUPTI_API_ENTER);

VALUE(cuda::kErrorStubLibrary, CUDA_ERROR_STUB_LIBRARY);
VALUE(cuda::kErrorNoDevice, CUDA_ERROR_NO_DEVICE);
VALUE(cuda::kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
VALUE(cuda::kComputeMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
VALUE(cuda::kComputeMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
VALUE(cuda::kStreamNonBlocking, CU_STREAM_NON_BLOCKING);

VALUE(nvtx::kCallbacksTable, NVTX_ETID_CALLBACKS);

VALUE(nvtx::Module::kCore, NVTX_CB_MODULE_CORE);
VALUE(nvtx::Module::kCore2, NVTX_CB_MODULE_CORE2);

VALUE(nvtx::MessageType::kAscii, NVTX_MESSAGE_TYPE_ASCII);
VALUE(nvtx::MessageType::kUnicode, NVTX_MESSAGE_TYPE_UNICODE);
VALUE(nvtx::MessageType::kRegistered, NVTX_MESSAGE_TYPE_REGISTERED);

VALUE(nvtx::Core::kMarkEx, NVTX_CBID_CORE_MarkEx);
VALUE(nvtx::Core::kMarkA, NVTX_CBID_CORE_MarkA);
VALUE(nvtx::Core::kMarkW, NVTX_CBID_CORE_MarkW);
VALUE(nvtx::Core::kRangeStartEx, NVTX_CBID_CORE_RangeStartEx);
VALUE(nvtx::Core::kRangeStartA, NVTX_CBID_CORE_RangeStartA);
VALUE(nvtx::Core::kRangeStartW, NVTX_CBID_CORE_RangeStartW);
VALUE(nvtx::Core::kRangeEnd, NVTX_CBID_CORE_RangeEnd);
VALUE(nvtx::Core::kRangePushEx, NVTX_CBID_CORE_RangePushEx);
VALUE(nvtx::Core::kRangePushA, NVTX_CBID_CORE_RangePushA);
VALUE(nvtx::Core::kRangePushW, NVTX_CBID_CORE_RangePushW);
VALUE(nvtx::Core::kRangePop, NVTX_CBID_CORE_RangePop);
VALUE(nvtx::Core::kNameThreadA, NVTX_CBID_CORE_NameOsThreadA);
VALUE(nvtx::Core::kNameThreadW, NVTX_CBID_CORE_NameOsThreadW);

VALUE(nvtx::Core2::kMarkEx, NVTX_CBID_CORE2_DomainMarkEx);
VALUE(nvtx::Core2::kRangeStartEx, NVTX_CBID_CORE2_DomainRangeStartEx);
VALUE(nvtx::Core2::kRangeEnd, NVTX_CBID_CORE2_DomainRangeEnd);
VALUE(nvtx::Core2::kRangePushEx, NVTX_CBID_CORE2_DomainRangePushEx);
VALUE(nvtx::Core2::kRangePop, NVTX_CBID_CORE2_DomainRangePop);
VALUE(nvtx::Core2::kRegisterStringA, NVTX_CBID_CORE2_DomainRegisterStringA);
VALUE(nvtx::Core2::kRegisterStringW, NVTX_CBID_CORE2_DomainRegisterStringW);
VALUE(nvtx::Core2::kDomainCreateA, NVTX_CBID_CORE2_DomainCreateA);
VALUE(nvtx::Core2::kDomainCreateW, NVTX_CBID_CORE2_DomainCreateW);

namespace event_payload_layout {
using Ours = nvtx::EventAttributes;
using Theirs = nvtxEventAttributes_t;
FIELD(payload_type, payloadType);
FIELD(payload_count, reserved0);
FIELD(payload, payload);
}  // namespace event_payload_layout

#if CUPTI_API_VERSION >= 22
namespace green_context_layout {
using Ours = GreenContext;
using Theirs = CUpti_ActivityContext2;
FIELD(is_green, isGreenContext);
FIELD(multiprocessors, numMultiprocessors);
}  // namespace green_context_layout
#endif

#if CUPTI_API_VERSION >= 26
namespace batched_memcpy_layout {
using Ours = BatchedMemcpy;
using Theirs = CUpti_ActivityMemcpy6;
FIELD(count, copyCount);
}  // namespace batched_memcpy_layout

namespace decompression_layout {
using Ours = Decompression;
using Theirs = CUpti_ActivityMemDecompress;
VALUE(Kind::kDecompression, CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS);
FIELD(device, deviceId);
FIELD(context, contextId);
FIELD(stream, streamId);
FIELD(correlation, correlationId);
FIELD(count, numberOfOperations);
FIELD(bytes, sourceBytes);
FIELD(start, start);
FIELD(end, end);
}  // namespace decompression_layout
#endif

#ifdef NVTX3EXT_CBID_nvtxRangePopPayload
VALUE(nvtx::kPayloadModule, NVTX_EXT_PAYLOAD_MODULEID);
static_assert(nvtx::kExtendedPayload == std::bit_cast<std::uint32_t>(NVTX_PAYLOAD_TYPE_EXT));
VALUE(nvtx::PayloadCall::kRegisterSchema, NVTX3EXT_CBID_nvtxPayloadSchemaRegister);
VALUE(nvtx::PayloadCall::kMark, NVTX3EXT_CBID_nvtxMarkPayload);
VALUE(nvtx::PayloadCall::kRangePush, NVTX3EXT_CBID_nvtxRangePushPayload);
VALUE(nvtx::PayloadCall::kRangePop, NVTX3EXT_CBID_nvtxRangePopPayload);
VALUE(nvtx::PayloadCall::kRangeStart, NVTX3EXT_CBID_nvtxRangeStartPayload);
VALUE(nvtx::PayloadCall::kRangeEnd, NVTX3EXT_CBID_nvtxRangeEndPayload);
VALUE(nvtx::PayloadCall::kDomainIsEnabled, NVTX3EXT_CBID_nvtxDomainIsEnabled);
VALUE(nvtx::kEntryIsPointer, NVTX_PAYLOAD_ENTRY_FLAG_POINTER);
VALUE(nvtx::kEntryIsElsewhere,
      NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_BASE | NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_HERE);
VALUE(nvtx::kEntryIsFixedArray, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE);
VALUE(nvtx::kEntryIsZeroTerminated, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED);
VALUE(nvtx::kEntryIsMessage, NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE);
VALUE(nvtx::kTypeString, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING);
VALUE(nvtx::kTypeUtf8String, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8);
VALUE(nvtx::kTypeRegisteredString, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE);
VALUE(nvtx::kSchemaHasName, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME);
VALUE(nvtx::kSchemaHasEntries, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES);
VALUE(nvtx::kSchemaHasEntryCount, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES);
VALUE(nvtx::kSchemaHasAlignment, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT);
VALUE(nvtx::kSchemaHasId, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID);
static_assert(nvtx::kFirstDynamicSchemaId == NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START);

namespace extension_layout {
using Ours = nvtx::Extension;
using Theirs = nvtxExtModuleInfo_t;
static_assert(sizeof(Ours) == sizeof(Theirs));
FIELD(size, structSize);
FIELD(module, moduleId);
FIELD(compatibility, compatId);
FIELD(segment_count, segmentsCount);
FIELD(segments, segments);
FIELD(payload_types, extInfo);
}  // namespace extension_layout

namespace segment_layout {
using Ours = nvtx::ExtensionSegment;
using Theirs = nvtxExtModuleSegment_t;
FIELD(slot_count, slotCount);
FIELD(slots, functionSlots);
}  // namespace segment_layout

namespace payload_layout {
using Ours = nvtx::Payload;
using Theirs = nvtxPayloadData_t;
static_assert(sizeof(Ours) == sizeof(Theirs));
FIELD(schema, schemaId);
FIELD(size, size);
FIELD(data, payload);
}  // namespace payload_layout

namespace schema_entry_layout {
using Ours = nvtx::SchemaEntry;
using Theirs = nvtxPayloadSchemaEntry_t;
static_assert(sizeof(Ours) == sizeof(Theirs));
FIELD(flags, flags);
FIELD(type, type);
FIELD(length, arrayOrUnionDetail);
FIELD(offset, offset);
}  // namespace schema_entry_layout

namespace schema_layout {
using Ours = nvtx::Schema;
using Theirs = nvtxPayloadSchemaAttr_t;
FIELD(fields, fieldMask);
FIELD(name, name);
FIELD(entries, entries);
FIELD(entry_count, numEntries);
FIELD(alignment, packAlign);
FIELD(id, schemaId);
}  // namespace schema_layout
#endif

}  // namespace warptrace::cupti
// NOLINTEND(bugprone-sizeof-expression)

// The registry of tables, and the columns of each. The batch, the codec, the builder and the
// excerpt all follow it, so a new table needs its row in records.h and three things here: a member
// of EventTables, a line in for_each_event_table() and its columns(). Without any one of them,
// payload.cpp does not compile.
//
// docs/wtr-format.md specifies the result. Kinds and column ids may be added, but never reused or
// changed in meaning.
#pragma once

#include <cstdint>
#include <type_traits>

#include "trace/records.h"

namespace warptrace {

using TableKind = std::uint64_t;
using ColumnId = std::uint64_t;

constexpr TableKind kStringsKind = 1;

// Rows with a start and an end keep them in these two columns.
constexpr ColumnId kGapColumn = 1;  // start, less the end of the row before
constexpr ColumnId kDurationColumn = 2;

// What a column's numbers are. From kString on, they are indices of a shared table.
enum class Holds { kNumber, kRising, kStack, kString, kStream, kThread, kWork, kCount };

constexpr bool is_index(Holds content) { return content >= Holds::kString; }

// What a Batch and a Trace both have, each in its own kind of container.
template <template <class> class Rows>
struct EventTables {
  Rows<Operation> operations;
  Rows<Operation> untimed;  // they ran, or were queued, but their times are not known
  Rows<Call> calls;
  Rows<Range> ranges;
  Rows<Wait> waits;
  Rows<EventRecord> event_records;
  Rows<Allocation> allocations;
  Rows<Overhead> overheads;
  Rows<GraphNode> graph_nodes;
  Rows<Sample> samples;
  Rows<ProcessSample> process_samples;
  Rows<StackSample> stack_samples;
  Rows<OperatorRuns> operator_runs;
  Rows<CounterSample> counter_samples;
  Rows<TensorAllocation> tensor_allocations;
  Rows<AllocatorTotals> allocator_totals;
  Rows<FailedAllocation> failed_allocations;
  Rows<Pause> pauses;
  Rows<ThreadStack> thread_stacks;
  Rows<CollectiveCall> collective_calls;
};

enum class RowOrder {
  kByTime,   // a Trace has them sorted by their start
  kAsRead,   // they have times, but keep their order
  kUntimed,  // they have no usable times
};

enum class Relevance {
  kOwnTime,   // they matter only to a window that they reach into
  kWholeRun,  // their chunk is marked, and read for any window unless a keyframe sums it up
};

template <RowOrder kRowOrder, Relevance kRowRelevance>
struct EventTable {
  static constexpr RowOrder kOrder = kRowOrder;
  static constexpr Relevance kRelevance = kRowRelevance;
  TableKind kind;
};

// Calls visit(EventTable, that table of each of `sets`...).
constexpr void for_each_event_table(const auto& visit, auto&... sets) {
  using enum RowOrder;
  using enum Relevance;
  visit(EventTable<kByTime, kOwnTime>{9}, sets.operations...);
  visit(EventTable<kUntimed, kWholeRun>{10}, sets.untimed...);
  visit(EventTable<kByTime, kOwnTime>{11}, sets.calls...);
  visit(EventTable<kByTime, kOwnTime>{12}, sets.ranges...);
  visit(EventTable<kByTime, kOwnTime>{13}, sets.waits...);
  visit(EventTable<kUntimed, kOwnTime>{14}, sets.event_records...);
  visit(EventTable<kByTime, kWholeRun>{15}, sets.allocations...);
  visit(EventTable<kByTime, kOwnTime>{16}, sets.overheads...);
  visit(EventTable<kByTime, kWholeRun>{17}, sets.graph_nodes...);
  visit(EventTable<kAsRead, kWholeRun>{20}, sets.samples...);
  visit(EventTable<kAsRead, kWholeRun>{21}, sets.process_samples...);
  visit(EventTable<kByTime, kOwnTime>{23}, sets.stack_samples...);
  visit(EventTable<kByTime, kOwnTime>{24}, sets.operator_runs...);
  visit(EventTable<kByTime, kOwnTime>{25}, sets.counter_samples...);
  visit(EventTable<kByTime, kOwnTime>{26}, sets.tensor_allocations...);
  visit(EventTable<kByTime, kOwnTime>{27}, sets.allocator_totals...);
  visit(EventTable<kByTime, kWholeRun>{28}, sets.failed_allocations...);
  visit(EventTable<kByTime, kOwnTime>{29}, sets.pauses...);
  visit(EventTable<kByTime, kOwnTime>{30}, sets.thread_stacks...);
  visit(EventTable<kByTime, kOwnTime>{31}, sets.collective_calls...);
}

// Rows that others refer to by index. They may refer to the tables before them.
template <Holds kIndexedBy>
struct SharedTable {
  static constexpr Holds kHolds = kIndexedBy;
  TableKind kind;
};

// Facts about a source. TraceBuilder has a describe() for each kind of row.
struct DescriptionTable {
  TableKind kind;
};

// What was under way when a batch was closed. Each batch of a source replaces that of the last.
struct StateTable {
  TableKind kind;
};

// Every table of a Batch but its strings.
template <template <class> class Rows>
struct BatchTables : EventTables<Rows> {
  Rows<Stream> streams;
  Rows<Thread> threads;
  Rows<Work> works;

  Rows<Identity> identities;
  Rows<Property> properties;
  Rows<Notice> notices;
  Rows<DeviceProperties> devices;
  Rows<CallFrame> frames;

  // Per stream, the oldest operation that had not finished; its times are that moment.
  Rows<Operation> running;
  Rows<Range> open_ranges;
};

constexpr void for_each_shared_table(const auto& visit, auto&... sets) {
  visit(SharedTable<Holds::kStream>{2}, sets.streams...);
  visit(SharedTable<Holds::kThread>{3}, sets.threads...);
  visit(SharedTable<Holds::kWork>{4}, sets.works...);
}

constexpr void for_each_description_table(const auto& visit, auto&... sets) {
  visit(DescriptionTable{5}, sets.identities...);
  visit(DescriptionTable{6}, sets.properties...);
  visit(DescriptionTable{7}, sets.notices...);
  visit(DescriptionTable{8}, sets.devices...);
  visit(DescriptionTable{22}, sets.frames...);
}

constexpr void for_each_state_table(const auto& visit, auto&... sets) {
  visit(StateTable{18}, sets.running...);
  visit(StateTable{19}, sets.open_ranges...);
}

constexpr void for_each_table(const auto& visit, auto&... sets) {
  for_each_shared_table(visit, sets...);
  for_each_description_table(visit, sets...);
  for_each_event_table(visit, sets...);
  for_each_state_table(visit, sets...);
}

template <Holds kWhat>
using Content = std::integral_constant<Holds, kWhat>;

namespace schema {

constexpr Content<Holds::kNumber> kNumber;
constexpr Content<Holds::kRising> kRising;
constexpr Content<Holds::kStack> kStack;
constexpr Content<Holds::kString> kString;
constexpr Content<Holds::kStream> kStream;
constexpr Content<Holds::kThread> kThread;
constexpr Content<Holds::kWork> kWork;

template <class Row>
using Of = std::type_identity<Row>;

constexpr void columns(Of<Stream> /*row*/, const auto& column) {
  column(1, &Stream::device, kNumber);
  column(2, &Stream::context, kNumber);
  column(3, &Stream::id, kNumber);
  column(4, &Stream::kind, kNumber);
  column(5, &Stream::priority, kNumber);
  column(6, &Stream::multiprocessors, kNumber);
}

constexpr void columns(Of<Thread> /*row*/, const auto& column) {
  column(1, &Thread::id, kNumber);
  column(2, &Thread::name, kString);
}

constexpr void columns(Of<Work> /*row*/, const auto& column) {
  column(1, &Work::kind, kNumber);
  column(2, &Work::name, kString);
  column(3, &Work::grid_x, kNumber);
  column(4, &Work::grid_y, kNumber);
  column(5, &Work::grid_z, kNumber);
  column(6, &Work::block_x, kNumber);
  column(7, &Work::block_y, kNumber);
  column(8, &Work::block_z, kNumber);
  column(9, &Work::cluster_blocks, kNumber);
  column(10, &Work::registers, kNumber);
  column(11, &Work::static_shared_bytes, kNumber);
  column(12, &Work::dynamic_shared_bytes, kNumber);
  column(13, &Work::local_bytes, kNumber);
  column(14, &Work::bytes, kNumber);
  column(15, &Work::direction, kNumber);
  column(16, &Work::from, kNumber);
  column(17, &Work::to, kNumber);
  column(18, &Work::peer_from, kNumber);
  column(19, &Work::peer_to, kNumber);
  column(20, &Work::graph, kNumber);
  column(21, &Work::graph_node, kRising);
  column(22, &Work::batched, kNumber);
}

constexpr void columns(Of<Identity> /*row*/, const auto& column) {
  column(1, &Identity::role, kNumber);
  column(2, &Identity::pid, kNumber);
  column(3, &Identity::rank, kNumber);
  column(4, &Identity::host, kString);
  column(5, &Identity::command, kString);
  column(6, &Identity::wall_origin, kNumber);
  column(7, &Identity::start, kNumber);
}

constexpr void columns(Of<Property> /*row*/, const auto& column) {
  column(1, &Property::key, kString);
  column(2, &Property::value, kString);
}

constexpr void columns(Of<Notice> /*row*/, const auto& column) {
  column(1, &Notice::id, kString);
  column(2, &Notice::message, kString);
  column(3, &Notice::count, kNumber);
}

constexpr void columns(Of<DeviceProperties> /*row*/, const auto& column) {
  column(1, &DeviceProperties::ordinal, kNumber);
  column(2, &DeviceProperties::name, kString);
  column(3, &DeviceProperties::uuid, kString);
  column(4, &DeviceProperties::compute_major, kNumber);
  column(5, &DeviceProperties::compute_minor, kNumber);
  column(6, &DeviceProperties::multiprocessors, kNumber);
  column(7, &DeviceProperties::memory_bytes, kNumber);
  column(8, &DeviceProperties::memory_bytes_per_second, kNumber);
  column(9, &DeviceProperties::copy_engines, kNumber);
  column(10, &DeviceProperties::clock_khz, kNumber);
  column(11, &DeviceProperties::warp_size, kNumber);
  column(12, &DeviceProperties::threads_per_multiprocessor, kNumber);
  column(13, &DeviceProperties::blocks_per_multiprocessor, kNumber);
  column(14, &DeviceProperties::registers_per_multiprocessor, kNumber);
  column(15, &DeviceProperties::shared_bytes_per_multiprocessor, kNumber);
  column(16, &DeviceProperties::parent_uuid, kString);
}

constexpr void columns(Of<CallFrame> /*row*/, const auto& column) {
  column(1, &CallFrame::id, kRising);
  column(2, &CallFrame::caller, kRising);
  column(3, &CallFrame::kind, kNumber);
  column(4, &CallFrame::function, kString);
  column(5, &CallFrame::file, kString);
  column(6, &CallFrame::line, kNumber);
  column(7, &CallFrame::source, kString);
  column(8, &CallFrame::module, kString);
  column(9, &CallFrame::address, kNumber);
}

constexpr void columns(Of<Operation> /*row*/, const auto& column) {
  column(3, &Operation::correlation, kRising);
  column(4, &Operation::stream, kStream);
  column(5, &Operation::work, kWork);
}

constexpr void columns(Of<Call> /*row*/, const auto& column) {
  column(3, &Call::correlation, kRising);
  column(4, &Call::thread, kThread);
  column(5, &Call::name, kString);
  column(6, &Call::result, kNumber);
  column(7, &Call::stack, kStack);
}

constexpr void columns(Of<StackSample> /*row*/, const auto& column) {
  column(3, &StackSample::thread, kThread);
  column(4, &StackSample::pid, kNumber);
  column(5, &StackSample::parent_pid, kNumber);
  column(6, &StackSample::stack, kStack);
  column(7, &StackSample::state, kNumber);
  column(8, &StackSample::is_instant, kNumber);
}

constexpr void columns(Of<OperatorRuns> /*row*/, const auto& column) {
  column(3, &OperatorRuns::thread, kThread);
  column(4, &OperatorRuns::stack, kStack);
  column(5, &OperatorRuns::count, kNumber);
  column(6, &OperatorRuns::host_time, kNumber);
  column(7, &OperatorRuns::is_estimate, kNumber);
}

constexpr void columns(Of<Range> /*row*/, const auto& column) {
  column(3, &Range::kind, kNumber);
  column(4, &Range::thread, kThread);
  column(5, &Range::name, kString);
  column(6, &Range::domain, kString);
  column(7, &Range::is_open, kNumber);
}

constexpr void columns(Of<Wait> /*row*/, const auto& column) {
  column(3, &Wait::correlation, kRising);
  column(4, &Wait::stream, kStream);
  column(5, &Wait::kind, kNumber);
  column(6, &Wait::event, kNumber);
}

constexpr void columns(Of<EventRecord> /*row*/, const auto& column) {
  column(1, &EventRecord::correlation, kRising);
  column(2, &EventRecord::stream, kStream);
  column(3, &EventRecord::event, kNumber);
}

constexpr void columns(Of<Allocation> /*row*/, const auto& column) {
  column(1, &Allocation::time, kRising);
  column(2, &Allocation::address, kNumber);
  column(3, &Allocation::bytes, kNumber);
  column(4, &Allocation::correlation, kRising);
  column(5, &Allocation::stream, kStream);
  column(6, &Allocation::kind, kNumber);
  column(7, &Allocation::stack, kStack);
  column(8, &Allocation::pool_bytes, kNumber);
}

constexpr void columns(Of<TensorAllocation> /*row*/, const auto& column) {
  column(1, &TensorAllocation::time, kRising);
  column(2, &TensorAllocation::address, kNumber);
  column(3, &TensorAllocation::bytes, kNumber);
  column(4, &TensorAllocation::stream, kStream);
  column(5, &TensorAllocation::thread, kThread);
  column(6, &TensorAllocation::stack, kStack);
  column(7, &TensorAllocation::is_for_autograd, kNumber);
}

constexpr void columns(Of<AllocatorTotals> /*row*/, const auto& column) {
  column(1, &AllocatorTotals::time, kRising);
  column(2, &AllocatorTotals::live, kNumber);
  column(3, &AllocatorTotals::reserved, kNumber);
  column(4, &AllocatorTotals::stream, kStream);
}

constexpr void columns(Of<FailedAllocation> /*row*/, const auto& column) {
  column(1, &FailedAllocation::time, kRising);
  column(2, &FailedAllocation::bytes, kNumber);
  column(3, &FailedAllocation::correlation, kRising);
  column(4, &FailedAllocation::stream, kStream);
  column(5, &FailedAllocation::stack, kStack);
  column(6, &FailedAllocation::kind, kNumber);
}

constexpr void columns(Of<Pause> /*row*/, const auto& column) {
  column(3, &Pause::thread, kThread);
}

constexpr void columns(Of<ThreadStack> /*row*/, const auto& column) {
  column(1, &ThreadStack::time, kRising);
  column(2, &ThreadStack::thread, kThread);
  column(3, &ThreadStack::pid, kNumber);
  column(4, &ThreadStack::stack, kStack);
  column(5, &ThreadStack::state, kNumber);
}

constexpr void columns(Of<CollectiveCall> /*row*/, const auto& column) {
  column(1, &CollectiveCall::time, kRising);
  column(2, &CollectiveCall::thread, kThread);
  column(3, &CollectiveCall::kind, kNumber);
  column(4, &CollectiveCall::bytes, kNumber);
  column(5, &CollectiveCall::communicator, kNumber);
  column(6, &CollectiveCall::sequence, kRising);
  column(7, &CollectiveCall::size, kNumber);
  column(8, &CollectiveCall::rank, kNumber);
  column(9, &CollectiveCall::peer, kNumber);
  column(10, &CollectiveCall::joins_group, kNumber);
  column(11, &CollectiveCall::correlation, kRising);
}

constexpr void columns(Of<Overhead> /*row*/, const auto& column) {
  column(3, &Overhead::thread, kThread);
  column(4, &Overhead::kind, kNumber);
}

constexpr void columns(Of<GraphNode> /*row*/, const auto& column) {
  column(1, &GraphNode::time, kRising);
  column(2, &GraphNode::id, kRising);
  column(3, &GraphNode::copy_of, kRising);
  column(4, &GraphNode::thread, kThread);
  column(5, &GraphNode::stack, kStack);
}

constexpr void columns(Of<Sample> /*row*/, const auto& column) {
  column(1, &Sample::time, kRising);
  column(2, &Sample::stream, kStream);
  column(3, &Sample::clock, kNumber);
  column(4, &Sample::is_lost, kNumber);
  column(5, &Sample::energy, kNumber);
  column(6, &Sample::utilization, kNumber);
  column(7, &Sample::memory_used, kNumber);
  column(8, &Sample::memory_total, kNumber);
  column(9, &Sample::temperature, kNumber);
  column(10, &Sample::power, kNumber);
  column(11, &Sample::power_limit, kNumber);
  column(12, &Sample::memory_utilization, kNumber);
  column(13, &Sample::sm_activity, kNumber);
  column(14, &Sample::dram_bandwidth, kNumber);
  column(15, &Sample::sm_clock, kNumber);
  column(16, &Sample::memory_clock, kNumber);
  column(17, &Sample::pcie_in, kNumber);
  column(18, &Sample::pcie_out, kNumber);
  column(19, &Sample::fan, kNumber);
  column(20, &Sample::clock_events, kNumber);
}

constexpr void columns(Of<ProcessSample> /*row*/, const auto& column) {
  column(1, &ProcessSample::time, kRising);
  column(2, &ProcessSample::stream, kStream);
  column(3, &ProcessSample::pid, kNumber);
  column(4, &ProcessSample::name, kString);
  column(5, &ProcessSample::memory_used, kNumber);
  column(6, &ProcessSample::utilization, kNumber);
}

constexpr void columns(Of<CounterSample> /*row*/, const auto& column) {
  column(3, &CounterSample::stream, kStream);
  column(4, &CounterSample::sm_activity, kNumber);
  column(5, &CounterSample::issue, kNumber);
  column(6, &CounterSample::tensor, kNumber);
  column(7, &CounterSample::fp64, kNumber);
  column(8, &CounterSample::occupancy, kNumber);
  column(9, &CounterSample::dram, kNumber);
  column(10, &CounterSample::l2, kNumber);
  column(11, &CounterSample::pcie_in, kNumber);
  column(12, &CounterSample::pcie_out, kNumber);
  column(13, &CounterSample::nvlink_in, kNumber);
  column(14, &CounterSample::nvlink_out, kNumber);
}

}  // namespace schema

// How many of a row's fields are not stored, because they are set in a Trace only.
template <class Row>
constexpr int kUnstoredFields = 0;
template <>
inline constexpr int kUnstoredFields<Stream> = 2;
template <>
inline constexpr int kUnstoredFields<Thread> = 1;
template <>
inline constexpr int kUnstoredFields<Operation> = 1;

// Calls visit(id, pointer to member, Content) for each column but the start and the end.
template <class Row, class Visit>
constexpr void for_each_column(const Visit& visit) {
  schema::columns(schema::Of<Row>{}, visit);
}

}  // namespace warptrace

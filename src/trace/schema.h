// How each table of a Batch is stored: the one list that the encoder, the decoder and the trace
// builder all follow. docs/wtr-format.md specifies it. Kinds and column ids may be added, but never
// reused or changed in meaning.
#pragma once

#include <cstdint>
#include <type_traits>

#include "trace/batch.h"

namespace warptrace {

using TableKind = std::uint64_t;
using ColumnId = std::uint64_t;

constexpr TableKind kStringsKind = 1;

// Rows with a start and an end keep them in these two columns.
constexpr ColumnId kGapColumn = 1;  // start, less the end of the row before
constexpr ColumnId kDurationColumn = 2;

template <class Row>
concept HasSpan = requires(Row row) { row.start = row.end; };

// What a column's numbers are.
enum class Holds { kNumber, kRising, kString, kStream, kThread, kWork };

template <class Visit>
void for_each_table(const Visit& visit) {
  visit(2, &Batch::streams);
  visit(3, &Batch::threads);
  visit(4, &Batch::works);
  visit(5, &Batch::identities);
  visit(6, &Batch::properties);
  visit(7, &Batch::notices);
  visit(8, &Batch::devices);
  visit(9, &Batch::operations);
  visit(10, &Batch::untimed);
  visit(11, &Batch::calls);
  visit(12, &Batch::ranges);
  visit(13, &Batch::waits);
  visit(14, &Batch::event_records);
  visit(15, &Batch::allocations);
  visit(16, &Batch::overheads);
  visit(17, &Batch::graph_nodes);
  visit(18, &Batch::running);
  visit(19, &Batch::open_ranges);
  visit(20, &Batch::samples);
  visit(21, &Batch::process_samples);
}

template <Holds kWhat>
using Content = std::integral_constant<Holds, kWhat>;

namespace schema {

constexpr Content<Holds::kNumber> kNumber;
constexpr Content<Holds::kRising> kRising;
constexpr Content<Holds::kString> kString;
constexpr Content<Holds::kStream> kStream;
constexpr Content<Holds::kThread> kThread;
constexpr Content<Holds::kWork> kWork;

template <class Row>
using Of = std::type_identity<Row>;

void columns(Of<Stream> /*row*/, const auto& column) {
  column(1, &Stream::device, kNumber);
  column(2, &Stream::context, kNumber);
  column(3, &Stream::id, kNumber);
  column(4, &Stream::kind, kNumber);
  column(5, &Stream::priority, kNumber);
  column(6, &Stream::multiprocessors, kNumber);
}

void columns(Of<Thread> /*row*/, const auto& column) {
  column(1, &Thread::id, kNumber);
  column(2, &Thread::name, kString);
}

void columns(Of<Work> /*row*/, const auto& column) {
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

void columns(Of<Identity> /*row*/, const auto& column) {
  column(1, &Identity::role, kNumber);
  column(2, &Identity::pid, kNumber);
  column(3, &Identity::rank, kNumber);
  column(4, &Identity::host, kString);
  column(5, &Identity::command, kString);
  column(6, &Identity::wall_origin, kNumber);
  column(7, &Identity::start, kNumber);
}

void columns(Of<Property> /*row*/, const auto& column) {
  column(1, &Property::key, kString);
  column(2, &Property::value, kString);
}

void columns(Of<Notice> /*row*/, const auto& column) {
  column(1, &Notice::id, kString);
  column(2, &Notice::message, kString);
  column(3, &Notice::count, kNumber);
}

void columns(Of<DeviceProperties> /*row*/, const auto& column) {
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

void columns(Of<Operation> /*row*/, const auto& column) {
  column(3, &Operation::correlation, kRising);
  column(4, &Operation::stream, kStream);
  column(5, &Operation::work, kWork);
}

void columns(Of<Call> /*row*/, const auto& column) {
  column(3, &Call::correlation, kRising);
  column(4, &Call::thread, kThread);
  column(5, &Call::name, kString);
  column(6, &Call::result, kNumber);
}

void columns(Of<Range> /*row*/, const auto& column) {
  column(3, &Range::kind, kNumber);
  column(4, &Range::thread, kThread);
  column(5, &Range::name, kString);
  column(6, &Range::domain, kString);
  column(7, &Range::is_open, kNumber);
}

void columns(Of<Wait> /*row*/, const auto& column) {
  column(3, &Wait::correlation, kRising);
  column(4, &Wait::stream, kStream);
  column(5, &Wait::kind, kNumber);
  column(6, &Wait::event, kNumber);
}

void columns(Of<EventRecord> /*row*/, const auto& column) {
  column(1, &EventRecord::correlation, kRising);
  column(2, &EventRecord::stream, kStream);
  column(3, &EventRecord::event, kNumber);
}

void columns(Of<Allocation> /*row*/, const auto& column) {
  column(1, &Allocation::time, kRising);
  column(2, &Allocation::address, kNumber);
  column(3, &Allocation::bytes, kNumber);
  column(4, &Allocation::correlation, kRising);
  column(5, &Allocation::stream, kStream);
  column(6, &Allocation::kind, kNumber);
}

void columns(Of<Overhead> /*row*/, const auto& column) {
  column(3, &Overhead::thread, kThread);
  column(4, &Overhead::kind, kNumber);
}

void columns(Of<GraphNode> /*row*/, const auto& column) {
  column(1, &GraphNode::time, kRising);
  column(2, &GraphNode::id, kRising);
  column(3, &GraphNode::copy_of, kRising);
  column(4, &GraphNode::thread, kThread);
}

void columns(Of<Sample> /*row*/, const auto& column) {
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

void columns(Of<ProcessSample> /*row*/, const auto& column) {
  column(1, &ProcessSample::time, kRising);
  column(2, &ProcessSample::stream, kStream);
  column(3, &ProcessSample::pid, kNumber);
  column(4, &ProcessSample::name, kString);
  column(5, &ProcessSample::memory_used, kNumber);
  column(6, &ProcessSample::utilization, kNumber);
}

}  // namespace schema

// Calls visit(id, pointer to member, Content) for each column but the start and the end.
template <class Row, class Visit>
void for_each_column(const Visit& visit) {
  schema::columns(schema::Of<Row>{}, visit);
}

}  // namespace warptrace

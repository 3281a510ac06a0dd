// The few messages of Perfetto's trace.proto that we write.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/nanoseconds.h"
#include "export/output_file.h"

namespace warptrace {

using TrackId = std::uint64_t;

struct TrackSlice {
  TrackId track = 0;
  Time start = 0;  // not negative
  Time end = 0;
  bool is_instant = false;
  std::uint64_t name_id = 0;  // small, from 1, and always with the same name
  std::string_view name;
  std::span<const std::pair<std::string_view, std::uint64_t>> details;   // 0 is left out
  std::span<const std::pair<std::string_view, std::string_view>> texts;  // "" is left out
  std::span<const std::uint64_t> flows_out;
  std::uint64_t flow_in = 0;
};

// Whether a file starts as those of a PacketWriter do.
bool looks_like_perfetto_export(std::string_view start);

class PacketWriter {
 public:
  explicit PacketWriter(OutputFile& out) : out_(out) {}

  // Parent 0 is the top. Tracks with the same parent and name are drawn as one row.
  TrackId track(TrackId parent, std::string_view name, std::int32_t order, bool is_counter = false);

  // A track's slices must come in order of their start, and nest.
  void slice(const TrackSlice& slice);
  void counter(TrackId track, Time time, std::int64_t value);

 private:
  template <class Fill>
  void packet(const Fill& fill);

  OutputFile& out_;
  std::string buffer_;
  std::vector<bool> has_name_;
  TrackId tracks_ = 0;
  bool is_first_ = true;
};

}  // namespace warptrace

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/batch_builder.h"

namespace warptrace {

// What a source's batches have said that holds for the rest of its run: who it is, its devices,
// streams, names and frames, and how its graphs were captured. Its size is bounded.
class SourceFacts {
 public:
  void add(const Batch& batch);

  // The rows of the description tables, with the streams and threads that are described.
  void append_descriptions(BatchBuilder& to) const;
  // Graph nodes and operations without times; the calls and ranges of captures, the latest
  // collectives, and each GPU's first sample, if they ended before these times.
  void append_events(BatchBuilder& to, Time captures_before = kForever,
                     Time samples_before = kForever) const;

  bool has_samples() const { return !kept_.rows().samples.empty(); }
  const Identity& identity() const { return identity_; }

 private:
  void add_descriptions(const Batch& batch);
  void add_captures(const Batch& batch);
  void add_collectives(const Batch& batch);
  void forget_old_graphs();

  BatchBuilder kept_{0};
  Identity identity_;
  std::map<std::string, std::string> properties_;
  std::map<std::int32_t, DeviceProperties> devices_;
  std::map<std::pair<StringId, StringId>, std::uint64_t> notices_;
  std::vector<CollectiveCall> latest_collectives_;
  std::vector<Time> capture_starts_;
  std::vector<Time> node_times_;  // of the nodes that are no copies
};

}  // namespace warptrace

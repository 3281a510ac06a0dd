#pragma once

#include <set>

#include "formats/output_file.h"
#include "trace/batch_sink.h"
#include "trace/chunk.h"

namespace warptrace {

// Writes batches as they come, so that a trace of any size converts in little memory. What the
// input lacks stays visible as a missing sequence number or a missing last chunk.
class WtrExporter : public BatchSink {
 public:
  explicit WtrExporter(OutputFile& out) : out_(out) { out_.write(file_header_bytes()); }

  void add(Batch& batch) override {
    accumulate(damage_.unknown_records, batch.unknown_records);
    if (batch.last) {
      unended_.erase(batch.source);
    } else {
      unended_.insert(batch.source);
    }
    out_.write(encoder_.encode(batch));
  }

  void skip(SourceId /*source*/, std::uint32_t /*sequence*/, Time /*last_time*/) override {}
  Damage& damage() override { return damage_; }

  // Whether all inputs ended in good order, and none has lost anything.
  bool is_whole() const {
    return unended_.empty() && !damage_.cut && damage_.damaged_chunks == 0 &&
           damage_.unknown_records == 0;
  }

 private:
  OutputFile& out_;
  ChunkEncoder encoder_;
  Damage damage_;
  std::set<SourceId> unended_;
};

}  // namespace warptrace

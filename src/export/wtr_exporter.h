#pragma once

#include <map>
#include <optional>

#include "export/output_file.h"
#include "trace/batch_sink.h"
#include "trace/state/keyframes.h"

namespace warptrace {

// Writes batches as they come, so that a trace of any size converts in little memory. What the
// input lacks stays visible: as a missing sequence number, as a missing last chunk, or in the
// properties that trace/inherited_damage.h describes.
class WtrExporter : public BatchSink {
 public:
  explicit WtrExporter(OutputFile& out) : out_(out) { out_.write(file_header_bytes()); }

  void add(Batch& batch) override;
  Damage& damage() override { return damage_; }

  // To be called after the last batch.
  void finish();

  // Whether all inputs ended in good order, and none has lost anything.
  bool is_whole() const;

 private:
  struct Progress {
    std::uint32_t next_sequence = 0;
    bool has_ended = false;
  };

  OutputFile& out_;
  ChunkEncoder encoder_;
  KeyframeMaker keyframes_;
  Damage damage_;
  bool has_snapshot_ = false;    // whose sources run on
  std::optional<Batch> newest_;  // held back, since the damage is known only at the end
  std::map<SourceId, Progress> sources_;
};

}  // namespace warptrace

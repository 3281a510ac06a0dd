#include "remote/recording.h"

#include "base/text.h"
#include "base/unicode.h"
#include "protocol/hashing.h"
#include "protocol/jobs.h"
#include "remote/foreground.h"
#include "trace/batch_builder.h"
#include "trace/chunk_scanner.h"

namespace warptrace {
namespace {

constexpr Time kReadPeriod = 10 * kMillisecond;
// It repeats the program's words within one argument, and must not use up the room for them.
constexpr std::size_t kLongestTitle = 1000;

Command job_command(const std::string& agent, const RecordRequest& request) {
  const RecordJob job{request.settings.serialize(),
                      request.sample_interval,
                      elide(request.title, kLongestTitle),
                      request.collector,
                      request.counters,
                      request.counter_interval,
                      request.keep,
                      request.most_unasked};
  Command command = request.command;
  command.words.insert(command.words.begin(), {agent, "record", to_hex(encode(job))});
  return command;
}

class Receiver {
 public:
  Receiver(Connection& connection, const RecordRequest& request, ChunkSink& sink,
           const Announce& announce)
      : label_(connection.label()),
        program_(connection, job_command(connection.hello().agent_path, request), true),
        sink_(sink),
        announce_(announce),
        save_unasked_(request.save_unasked) {}

  ExitStatus run() {
    while (const std::optional<std::string> bytes = program_.read_side_channel(kReadPeriod)) {
      while_recording([&] { take(*bytes); });
      program_.wait(0);
    }
    ExitStatus status = program_.wait_for_end();
    if (failure_) throw Error(*failure_);
    const std::optional<std::string>& loss = program_.loss();
    if (!recorder_ && is_recording_) {
      throw Error(concat("nothing was recorded on ", label_, ", since ",
                         loss.value_or(concat("the agent ended with status ", status.code))));
    }
    if (loss) while_recording([&] { note_loss(*loss); });
    return status;
  }

 private:
  // The recorder there stops when it cannot write, as it does here.
  template <class Step>
  void while_recording(const Step& step) {
    try {
      if (is_recording_) step();
    } catch (const Error& error) {
      is_recording_ = false;
      program_.stop_reading_side_channel();
      announce_(recording_stops_here(error));
    }
  }

  void take(std::string_view bytes) {
    frames_.append(bytes);
    while (const std::optional<Frame> frame = frames_.next()) {
      const std::string& payload = frame->payload;
      if (frame->kind == FrameKind::kTrace) take_trace(payload);
      if (frame->kind == FrameKind::kNotice) announce_(payload);
      if (frame->kind == FrameKind::kSnapshot && save_unasked_)
        save_unasked_(decode<UnaskedSnapshot>(payload));
      if (frame->kind == FrameKind::kEnded) program_.replace_status(decode<ExitStatus>(payload));
      if (frame->kind == FrameKind::kFailure && !recorder_) failure_ = error_from(label_, payload);
    }
  }

  void take_trace(std::string_view bytes) {
    chunks_.append(bytes);
    while (const std::optional<Chunk> chunk = chunks_.next()) {
      if (!recorder_ || recorder_->source == chunk->header.source) recorder_ = chunk->header;
      sink_.write(chunk->bytes);
    }
  }

  // In the recorder's name, and not as its last chunk, so that the file still counts as cut.
  void note_loss(const std::string& loss) {
    if (!recorder_ || (recorder_->flags & ChunkHeader::kLast) != 0) return;
    BatchBuilder builder(recorder_->source);
    builder.add_notice("connection-lost", concat("The recording is cut because ", loss,
                                                 ". It holds all that had arrived."));
    Batch batch;
    builder.take(batch);
    batch.sequence = recorder_->sequence + 1;
    sink_.write(ChunkEncoder().encode(batch));
  }

  std::string label_;
  RemoteForeground program_;
  ChunkSink& sink_;
  const Announce& announce_;
  std::function<void(const UnaskedSnapshot&)> save_unasked_;
  FrameScanner frames_;
  ChunkScanner chunks_;
  std::optional<ChunkHeader> recorder_;  // of its latest chunk; the first of all is its own
  std::optional<Error> failure_;
  bool is_recording_ = true;
};

}  // namespace

ExitStatus record_remotely(Connection& connection, const RecordRequest& request, ChunkSink& sink,
                           const Announce& announce) {
  return Receiver(connection, request, sink, announce).run();
}

}  // namespace warptrace

#include "base/paths.h"
#include "nvidia/cupti_search.h"
#include "process/standard_streams.h"
#include "protocol/hashing.h"
#include "protocol/jobs.h"
#include "target/agent/jobs.h"
#include "target/recorder.h"

namespace warptrace::agent {
namespace {

bool send(const Frame& frame) { return write_bytes(OutputPipe::kSideChannel, frame.bytes()); }

class HostSink : public ChunkSink {
 public:
  void write(std::string_view chunk) override {
    constexpr std::size_t kPiece = std::size_t{1} << 20;
    for (std::size_t at = 0; at < chunk.size(); at += kPiece) {
      if (!send({FrameKind::kTrace, std::string(chunk.substr(at, kPiece))}))
        throw Error("the host takes no more");
    }
  }
};

}  // namespace

int record(const Arguments& arguments) {
  if (arguments.size() < 2) throw Error("record takes a job and a program");
  claim_side_channel();
  try {
    const auto job = decode<RecordJob>(from_hex(arguments.front()));
    RecordRequest request{.command = {.words = {arguments.begin() + 1, arguments.end()}},
                          .settings = CaptureSettings::parse(job.settings),
                          .sample_interval = job.sample_interval,
                          .title = job.title,
                          .collector = job.collector,
                          .counters = job.counters,
                          .counter_interval = job.counter_interval,
                          .keep = job.keep,
                          .most_unasked = job.most_unasked,
                          .save_unasked = [](const UnaskedSnapshot& snapshot) {
                            send({FrameKind::kSnapshot, encode(snapshot)});
                          }};
    request.settings.cupti_path = checked_cupti_option(request.settings.cupti_path);
    HostSink sink;
    const ExitStatus status = record_program(std::move(request), sink, [](std::string_view text) {
      send({FrameKind::kNotice, std::string(text)});
    });
    send({FrameKind::kEnded, encode(status)});
    return status.code;
  } catch (const Error& error) {
    send(failure_frame(error));
    return 1;
  }
}

}  // namespace warptrace::agent

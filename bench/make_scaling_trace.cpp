// make-scaling-trace FILE EVENTS KIND COUNT: writes a recording of one process that has COUNT of
// one thing, and about EVENTS events whatever that count is.
//   ranges   start/end ranges that are open at once, each with a name of its own, as in a server
//   pushes   push/pop ranges that are never popped, each with a name of its own
//   gpus     GPUs, each with its samples of hardware counters
//   streams  blocking streams, all with queued work, while the host keeps waiting for another
//   names    kernels' names, mangled as PyTorch's are
#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "base/terminal.h"
#include "base/text.h"
#include "trace/batch_builder.h"
#include "trace/chunk.h"
#include "trace/wtr_writer.h"

namespace warptrace {
namespace {

constexpr std::uint32_t kPid = 1000;
constexpr Time kLaunchPeriod = 20 * kMicrosecond;

class Recording {
 public:
  explicit Recording(const std::string& path)
      : writer_(File(path, File::Mode::kWrite)), builder_(new_source_id()) {
    builder_.rows().identities.push_back(
        {.wall_origin = 1'800'000'000 * kSecond, .pid = kPid, .host = builder_.string("node")});
  }

  BatchBuilder& builder() { return builder_; }
  Time now() const { return now_; }
  std::uint32_t random(std::uint32_t end) {
    return std::uniform_int_distribution<std::uint32_t>(0, end - 1)(random_);
  }

  // Returns its correlation id.
  std::uint32_t call(std::string_view name) {
    constexpr std::size_t kEventsPerChunk = 50'000;
    if (builder_.rows().event_count() >= kEventsPerChunk) flush();
    builder_.rows().calls.push_back(
        {now_, now_ + kLaunchPeriod / 4, ++calls_, builder_.thread(kPid), builder_.string(name)});
    now_ += kLaunchPeriod;
    return calls_;
  }

  void launch(std::string_view name, const Stream& stream, Time queued = 0) {
    const Time start = now_ + kLaunchPeriod / 2 + queued;
    const std::uint32_t id = call("cudaLaunchKernel");
    const Work work{.name = builder_.string(name), .grid_x = 512, .block_x = 256};
    builder_.rows().operations.push_back(
        {start, start + 4000 + random(4000), id, builder_.stream(stream), builder_.work(work)});
  }

  void launch_any(const Stream& stream, Time queued = 0) {
    launch(concat("kernel_", random(200)), stream, queued);
  }

  void close() {
    builder_.rows().last = true;
    flush();
    writer_.close();
  }

 private:
  void flush() {
    builder_.take(batch_);
    writer_.write(encoder_.encode(batch_));
  }

  WtrWriter writer_;
  ChunkEncoder encoder_;
  BatchBuilder builder_;
  Batch batch_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): each run makes the same file
  Time now_ = 0;
  std::uint32_t calls_ = 0;
};

// After every fourth launch, any one request ends and the next takes its slot.
void add_ranges(Recording& run, std::uint32_t events, std::uint32_t count) {
  constexpr std::uint32_t kLaunchesPerRequest = 4;
  std::vector<Time> starts(count);
  BatchBuilder& builder = run.builder();
  const auto end_request = [&](std::uint32_t slot) {
    builder.rows().ranges.push_back({.start = starts[slot],
                                     .end = run.now(),
                                     .thread = builder.thread(kPid),
                                     .name = builder.string(concat("request ", slot)),
                                     .kind = RangeKind::kProcess});
    starts[slot] = run.now();
  };
  for (std::uint32_t left = events / (2 * kLaunchesPerRequest + 1); left > 0; --left) {
    for (std::uint32_t launch = 0; launch < kLaunchesPerRequest; ++launch)
      run.launch_any({.device = 0, .id = 7});
    end_request(run.random(count));
  }
  for (std::uint32_t slot = 0; slot < count; ++slot) end_request(slot);
}

void add_pushes(Recording& run, std::uint32_t events, std::uint32_t count) {
  BatchBuilder& builder = run.builder();
  const std::uint32_t layers = events / 3 / count;
  const Time end = kLaunchPeriod * layers * count;
  for (std::uint32_t push = 0; push < count; ++push) {
    builder.rows().ranges.push_back({.start = run.now(),
                                     .end = end,
                                     .thread = builder.thread(kPid),
                                     .name = builder.string(concat("batch ", push)),
                                     .is_open = true});
    for (std::uint32_t layer = 0; layer < layers; ++layer) {
      const Time start = run.now();
      run.launch_any({.device = 0, .id = 7});
      builder.rows().ranges.push_back(
          {start, run.now(), builder.thread(kPid), builder.string("layer")});
    }
  }
}

void add_gpus(Recording& run, std::uint32_t events, std::uint32_t count) {
  BatchBuilder& builder = run.builder();
  for (std::uint32_t gpu = 0; gpu < count; ++gpu) {
    builder.rows().devices.push_back({.ordinal = static_cast<std::int32_t>(gpu),
                                      .name = builder.string("NVIDIA H100 80GB HBM3"),
                                      .uuid = builder.string(concat("GPU-", gpu)),
                                      .compute_major = 9,
                                      .multiprocessors = 132,
                                      .clock_khz = 1'980'000});
  }
  for (std::uint32_t left = events / 3; left > 0; --left) {
    const std::uint32_t gpu = run.random(count);
    const Stream stream{.device = static_cast<std::int32_t>(gpu), .context = gpu, .id = 7 + gpu};
    run.launch_any(stream);
    builder.rows().counter_samples.push_back({.start = run.now() - kLaunchPeriod / 2,
                                              .end = run.now() - kLaunchPeriod / 8,
                                              .stream = builder.stream(stream),
                                              .issue = 300,
                                              .dram = 500});
  }
}

// The waits name no stream, as in traces of older PyTorch releases.
void add_streams(Recording& run, std::uint32_t events, std::uint32_t count) {
  for (std::uint32_t round = 0; round < events / 5; ++round) {
    run.launch_any({.device = 0, .id = 8 + round % count, .kind = StreamKind::kBlocking},
                   4 * kLaunchPeriod * count);
    run.launch_any({.device = 0, .id = 7, .kind = StreamKind::kNonBlocking});
    run.call("cudaStreamSynchronize");
  }
}

void add_names(Recording& run, std::uint32_t events, std::uint32_t count) {
  for (std::uint32_t launch = 0; launch < events / 2; ++launch) {
    run.launch(concat("_ZN2at6native29vectorized_elementwise_kernelILi", launch % count,
                      "ENS0_11FillFunctorIfEENS_6detail5ArrayIPcLi1EEEEEviT0_T1_"),
               {.device = 0, .id = 7});
  }
}

struct Kind {
  std::string_view name;
  void (*add)(Recording& run, std::uint32_t events, std::uint32_t count);
};

constexpr std::array kKinds = {Kind{"ranges", add_ranges}, Kind{"pushes", add_pushes},
                               Kind{"gpus", add_gpus}, Kind{"streams", add_streams},
                               Kind{"names", add_names}};

}  // namespace
}  // namespace warptrace

int main(int argc, char** argv) {
  using namespace warptrace;
  const bool is_whole = argc == 5;
  const auto events = parse_number<std::uint32_t>(is_whole ? argv[2] : "");
  const auto* kind = std::ranges::find(kKinds, is_whole ? argv[3] : "", &Kind::name);
  const auto count = parse_number<std::uint32_t>(is_whole ? argv[4] : "");
  if (!events || kind == kKinds.end() || !count || *count == 0) {
    tell_user("usage: make-scaling-trace FILE EVENTS ranges|pushes|gpus|streams|names COUNT");
    return 2;
  }
  Recording run(argv[1]);
  kind->add(run, *events, *count);
  run.close();
}

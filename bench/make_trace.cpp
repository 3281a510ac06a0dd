// make-trace FILE EVENTS RANK [unmarked|tensors|stacks]: writes a recording like that of a training
// job. Half of its events are kernels, of 200 names on four streams, and half their launches. Each
// step is a range of random kernels, or if it is unmarked, the same kernels in the same order. With
// `tensors`, each kernel also has an allocation, and one in a step is never freed. With
// `stacks`, each launch has one of 1,000 deep stacks, and the thread is sampled 200 times a second.
#include <array>
#include <random>

#include "base/terminal.h"
#include "base/text.h"
#include "trace/batch_builder.h"
#include "trace/chunk.h"
#include "trace/recording_file.h"

namespace warptrace {
namespace {

constexpr std::uint32_t kPid = 1000;
constexpr std::uint32_t kKernelsPerStep = 1000;
constexpr std::size_t kEventsPerChunk = 50'000;

// Each tensor lives until the same place in the next step.
void add_tensor(BatchBuilder& builder, std::uint32_t id, Time time) {
  const std::uint32_t place = id % kKernelsPerStep;
  if (id <= kKernelsPerStep) {
    builder.add_frame(
        {.function = builder.string("step"), .file = builder.string("train.py"), .line = id});
  }
  TensorAllocation row{.time = time,
                       .address = std::uint64_t{place == 0 ? id : place} << 20,
                       .bytes = -(1 << 20),
                       .stream = builder.stream({.device = 0, .id = kNone}),
                       .thread = builder.thread(kPid)};
  if (id > kKernelsPerStep && place != 0) builder.rows().tensor_allocations.push_back(row);
  row.bytes = -row.bytes;
  row.stack = place == 0 ? kKernelsPerStep : place;
  builder.rows().tensor_allocations.push_back(row);
}

// Each is a line of the program's, with a framework's frames and an operator inside.
std::vector<StackId> add_stacks(BatchBuilder& builder) {
  constexpr std::uint32_t kDepth = 20;
  std::vector<StackId> stacks;
  const StackId main = builder.add_frame(
      {.function = builder.string("main"), .file = builder.string("train.py"), .line = 1});
  for (std::uint32_t line = 1; line <= kKernelsPerStep; ++line) {
    StackId stack = builder.add_frame({.caller = main,
                                       .function = builder.string("forward"),
                                       .file = builder.string("model.py"),
                                       .line = line});
    for (std::uint32_t depth = 1; depth < kDepth; ++depth) {
      stack = builder.add_frame({.caller = stack,
                                 .function = builder.string("_call_impl"),
                                 .file = builder.string("site-packages/torch/nn/module.py"),
                                 .line = depth});
    }
    stacks.push_back(builder.add_frame({.caller = stack,
                                        .function = builder.string(concat("aten::op", line % 50)),
                                        .kind = CallFrameKind::kOperator}));
  }
  return stacks;
}

void make_trace(const std::string& path, std::uint32_t events, std::int32_t rank,
                std::string_view kind) {
  const bool is_marked = kind != "unmarked";
  RecordingFile writer(File(path, File::Mode::kWrite));
  ChunkEncoder encoder;
  BatchBuilder builder(new_source_id());
  Batch batch;
  const auto flush = [&] {
    builder.take(batch);
    writer.write(encoder.encode(batch));
  };
  builder.rows().identities.push_back({.wall_origin = 1'800'000'000 * kSecond,
                                       .pid = kPid,
                                       .rank = rank,
                                       .host = builder.string(concat("node", rank / 8))});
  std::mt19937 random(static_cast<unsigned>(rank));
  const auto noise = [&random](unsigned most) { return static_cast<Time>(random() % most); };
  std::array<Time, 4> free_at{};
  const std::vector<StackId> stacks =
      kind == "stacks" ? add_stacks(builder) : std::vector<StackId>();
  Time sampled_until = 0;
  Time now = 0;
  Time step_start = 0;
  for (std::uint32_t id = 1; id <= events / 2; ++id) {
    const std::uint32_t place = id % kKernelsPerStep;
    const std::uint32_t repeated = place < 100 ? place : 100 + place % 100;  // 9 layers
    const auto shape = is_marked ? static_cast<std::uint32_t>(noise(200)) : repeated;
    const std::uint32_t lane = shape % 10 < 7 ? 0 : shape % 10 - 6;
    const Time launched = now + 3000 + noise(2000);
    const Time start = std::max(free_at[lane] + 1000, launched + 2000) + noise(500);
    free_at[lane] = start + 1000 + Time{40} * shape + noise(1000);
    builder.rows().calls.push_back(
        {now, launched, id, builder.thread(kPid), builder.string("cudaLaunchKernel")});
    if (!stacks.empty()) builder.rows().calls.back().stack = stacks[place];
    if (!stacks.empty() && now >= sampled_until) {
      const Time since = std::exchange(sampled_until, sampled_until + 5 * kMillisecond);
      builder.rows().stack_samples.push_back({.start = since,
                                              .end = sampled_until,
                                              .thread = builder.thread(kPid),
                                              .pid = kPid,
                                              .stack = stacks[place] - 1,
                                              .state = ThreadState::kRunning});
    }
    if (kind == "tensors") add_tensor(builder, id, now);
    const Work work{.name = builder.string(concat(lane == 3 ? "ncclDevKernel_" : "kernel_", shape)),
                    .grid_x = 1 + shape,
                    .block_x = 256};
    builder.rows().operations.push_back({start, free_at[lane], id,
                                         builder.stream({.device = rank % 8, .id = 7 + lane}),
                                         builder.work(work)});
    now = launched + noise(3000);
    if (is_marked && place == 0) {
      builder.rows().ranges.push_back(
          {step_start, now, builder.thread(kPid), builder.string("step")});
      step_start = now;
    }
    if (builder.rows().event_count() >= kEventsPerChunk) flush();
  }
  builder.rows().last = true;
  flush();
  writer.close();
}

}  // namespace
}  // namespace warptrace

int main(int argc, char** argv) {
  using namespace warptrace;
  const std::string_view kind = argc == 5 ? argv[4] : "";
  const bool is_whole = argc == 4 || kind == "unmarked" || kind == "tensors" || kind == "stacks";
  const auto events = parse_number<std::uint32_t>(is_whole ? argv[2] : "");
  const auto rank = parse_number<std::int32_t>(is_whole ? argv[3] : "");
  if (!events || !rank) {
    tell_user("usage: make-trace FILE EVENTS RANK [unmarked|tensors|stacks]");
    return 2;
  }
  make_trace(argv[1], *events, *rank, kind);
}

#pragma once

#include <ostream>
#include <random>
#include <string>

#include "support/sketch.h"
#include "trace/recording_file.h"

namespace warptrace {

// A recording with a chunk for each step. The GPU is two steps behind the host and has two streams,
// of which one has kernels longer than a step. One range never closes. A graph that was captured in
// a range is replayed in each step. Of three tensors, one is freed at once, one in the next step,
// and one never.
struct LongRun {
  static constexpr Time kStep = kMillisecond;
  static constexpr Time kWallOrigin = 1'800'000'000 * kSecond;
  static constexpr std::uint32_t kLaunches = 20;

  std::uint32_t steps = 400;
  std::uint32_t keyframe_period = 30;  // in steps; 0 for none
  std::uint32_t first_id = 1;

  void write(const std::string& path) const {
    RecordingFile file(File(path, File::Mode::kWrite));
    write(file);
    file.close();
  }

  void write(RecordingFile& file) const {
    ChunkEncoder encoder;
    Sketch sketch;
    std::mt19937 random(1);
    sketch.rows().identities[0].wall_origin = kWallOrigin;
    capture_graph(sketch);
    for (std::uint32_t step = 1; step <= steps; ++step) {
      if (step + 2 <= steps) launch(sketch, step);
      if (step > 2) run(sketch, step, random);
      allocate(sketch, step);
      sketch.rows().open_ranges.push_back(
          {0, step * kStep, sketch.thread(Sketch::kMain), sketch.string("all")});
      Batch batch = sketch.batch(step == steps);
      file.write(encoder.encode(batch));
      if (keyframe_period != 0 && step % keyframe_period == 0) file.add_keyframes();
    }
  }

 private:
  std::uint32_t id_of(std::uint32_t step, std::uint32_t launch) const {
    return first_id + step * kLaunches + launch;
  }

  static void capture_graph(Sketch& sketch) {
    for (const std::uint32_t line : {7U, 8U})
      sketch.add_frame({.file = sketch.string("train.py"), .line = line});
    sketch.call("cudaStreamBeginCapture", 10, 20, 0)
        .range("captured", 30, 60)
        .call("cudaStreamEndCapture", 70, 80, 0);
    sketch.rows().graph_nodes.push_back(
        {.time = 40, .id = 5, .thread = sketch.thread(Sketch::kMain), .stack = 2});
  }

  void launch(Sketch& sketch, std::uint32_t step) const {
    const Time now = step * kStep;
    sketch.range("step", now, now + kStep - 10);
    for (std::uint32_t at = 0; at < kLaunches; ++at) {
      const Time start = now + at * (20 * kMicrosecond) + 10;
      sketch.call(at == 3 ? "cudaGraphLaunch" : "cudaLaunchKernel", start, start + 5000,
                  id_of(step, at));
      sketch.rows().calls.back().stack = 1;
    }
  }

  void run(Sketch& sketch, std::uint32_t step, std::mt19937& random) const {
    const Time now = step * kStep;
    for (std::uint32_t at = 0; at < kLaunches; ++at) {
      const Time start = now + at * (45 * kMicrosecond);
      const bool is_long = at == 9 && step % 8 == 0;
      const Work work{.graph_node = at == 3 ? 5U : 0U,
                      .name = sketch.string("kernel" + std::to_string(at))};
      sketch.operation(
          work, start,
          start + (is_long ? 3 * kStep / 2 : 20'000) + static_cast<Time>(random() % 9000),
          is_long ? 2 : 1, id_of(step - 2, at));
    }
  }

  static void allocate(Sketch& sketch, std::uint32_t step) {
    const Index gpu = sketch.stream({.device = 0, .id = kNone});
    Time time = step * kStep;
    if (step == 1) sketch.rows().allocator_totals.push_back({time, 0, 1 << 20, gpu});
    for (const auto& [address, bytes] : {std::pair<std::uint32_t, int>(1, 1000),
                                         {2, step == 1 ? 0 : -100},
                                         {2, 100},
                                         {step + 2, 10},
                                         {3000, 7},
                                         {3000, -7},
                                         {1, -1000}})
      sketch.rows().tensor_allocations.push_back(
          {time += 10, address, bytes, gpu, sketch.thread(Sketch::kMain), 1});
    for (const int bytes : {step == 1 ? 0 : -4096, 4096}) {
      sketch.rows().allocations.push_back({.time = time += 10,
                                           .address = 1 << 30,
                                           .bytes = bytes,
                                           .stream = gpu,
                                           .kind = MemoryKind::kDevice});
    }
  }
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
inline void PrintTo(const LongRun& run, std::ostream* out) {
  *out << "keyframes every " << run.keyframe_period << " steps, ids from " << run.first_id;
}

}  // namespace warptrace

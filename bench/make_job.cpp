// Writes a simulated job with a slow rank, a file for each rank.
#include <deque>

#include "base/terminal.h"
#include "support/simulated_job.h"
#include "trace/chunk.h"
#include "trace/wtr_writer.h"

int main(int argc, char** argv) {
  using namespace warptrace;
  const auto number = [&](int at) {
    return parse_number<int>(argc == 5 ? argv[at] : "").value_or(0);
  };
  if (number(2) < 8 || number(2) % 8 != 0 || number(3) <= 0) {
    tell_user("usage: make-job FOLDER RANKS EVENTS_PER_RANK SLOW_RANK, with a multiple of 8 ranks");
    return 2;
  }
  // A layer's forward and backward pass have 16 kernels and 2 collectives, each with its launch.
  constexpr int kEventsPerLayer = 38;
  JobShape shape{.data = number(2) / 8,
                 .tensor = 8,
                 .layers = 16,
                 .kernels_per_layer = 8,
                 .clock_error = 20 * kMillisecond};
  shape.steps = std::max(number(3) / (kEventsPerLayer * shape.layers), 8);
  std::deque<WtrWriter> files;
  for (int rank = 0; rank < shape.ranks(); ++rank)
    files.emplace_back(File(concat(argv[1], "/", rank, ".wtr"), File::Mode::kCreateNew));
  ChunkEncoder encoder;
  SimulatedJob(shape, {.ranks = {number(4)}, .slowdown = 1.2}).run([&](int rank, Batch& batch) {
    files[static_cast<std::size_t>(rank)].write(encoder.encode(batch));
  });
  for (WtrWriter& file : files) file.close();
}

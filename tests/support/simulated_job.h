// Training jobs of any shape, simulated well enough to know what a fault in one rank costs them.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <ranges>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "trace/batch_builder.h"
#include "trace/properties.h"

namespace warptrace {

struct JobShape {
  int data = 1;  // the ways in which it is parallel
  int pipeline = 1;
  int tensor = 1;
  int layers = 4;  // of each stage
  int steps = 24;
  int kernels_per_layer = 1;
  Time layer_time = 500 * kMicrosecond;  // forwards; backwards it takes twice that
  Time activation_transfer = 50 * kMicrosecond;
  Time gradient_transfer = 300 * kMicrosecond;
  std::uint32_t seed = 1;
  Time clock_error = 0;     // of each rank, at most
  bool names_calls = true;  // or else only the kernels tell of collectives

  bool names_waits = true;    // between streams, which most of PyTorch's own traces lack
  bool are_replicas = false;  // the data parallel ranks never meet

  int ranks() const { return data * pipeline * tensor; }
  int micro_batches() const { return pipeline == 1 ? 1 : 2 * pipeline; }
};

struct PlantedFault {
  std::vector<int> ranks;  // if there are none, it strikes another rank in each step
  double slowdown = 1;     // of the GPU's kernels
  Time pause = 0;          // of the host, as a step begins
  bool is_graded = false;  // the first of the ranks has the whole pause, and the others 45%
};

// Each rank runs Megatron's schedule: one forward, one backward. It reduces its activations after
// each layer, and its gradients on a second stream during its last backward pass.
class SimulatedJob {
 public:
  using Sink = std::function<void(int rank, Batch& batch)>;

  SimulatedJob(const JobShape& shape, PlantedFault fault)
      : shape_(shape), fault_(std::move(fault)), chance_(shape.seed) {
    for (int number = 0; number < shape.ranks(); ++number) {
      Rank& rank = ranks_.emplace_back(number, shape.seed);
      const Time error =
          std::uniform_int_distribution(-shape.clock_error, shape.clock_error)(chance_);
      rank.rows.rows().identities.push_back({.wall_origin = 1'800'000'000 * kSecond + error,
                                             .pid = 100,
                                             .rank = number,
                                             .host = rank.rows.string(concat("node", number))});
      rank.rows.add_property(property::kWorldSize, concat(shape.ranks()));
    }
  }

  // Returns the mean time of a step.
  Time run(const Sink& sink = [](int /*rank*/, Batch& /*batch*/) {}) {
    for (int step = 0; step < shape_.steps; ++step) {
      const int struck = std::uniform_int_distribution(0, shape_.ranks() - 1)(chance_);
      for (Rank& rank : ranks_) {
        rank.is_faulty = fault_.ranks.empty() ? rank.number == struck
                                              : std::ranges::count(fault_.ranks, rank.number) > 0;
        plan_step(rank);
      }
      run_plans();
      for (Rank& rank : ranks_) {
        const bool is_last = step + 1 == shape_.steps;
        if (!is_last && rank.rows.rows().operations.size() < kOperationsPerBatch) continue;
        rank.rows.take(batch_);
        batch_.last = is_last;
        sink(rank.number, batch_);
      }
    }
    return std::ranges::max(ranks_ | std::views::transform(&Rank::host)) / shape_.steps;
  }

 private:
  static constexpr std::size_t kOperationsPerBatch = 4000;
  static constexpr Time kCall = 3 * kMicrosecond;
  static constexpr Time kKernelGap = 2 * kMicrosecond;
  static constexpr std::uint32_t kCompute = 7;  // streams
  static constexpr std::uint32_t kGradients = 20;

  // An action returns false while it waits for other ranks.
  using Action = std::function<bool()>;
  using MeetingKey = std::tuple<std::uint64_t, int, int, std::uint64_t>;

  struct Rank {
    Rank(int its_number, std::uint32_t seed)
        : number(its_number),
          rows(static_cast<SourceId>(number) + 1),
          noise(seed * 4096 + static_cast<std::uint32_t>(number)) {}

    int number;
    BatchBuilder rows;
    std::mt19937 noise;
    std::deque<Action> plan;
    bool is_faulty = false;
    Time host = 0;
    std::map<std::uint32_t, Time> free_at;  // by stream
    std::uint32_t correlation = 0;
    std::map<std::tuple<std::uint64_t, CollectiveKind, int>, std::uint64_t> sequences;
  };

  struct Meeting {
    Time last_start = 0;
    std::uint32_t missing = 0;
    std::uint32_t present = 0;
  };

  void run_plans() {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (Rank& rank : ranks_) {
        for (; !rank.plan.empty() && rank.plan.front()(); rank.plan.pop_front()) has_moved = true;
        has_moved |= std::exchange(has_arrived_, false);
      }
    }
    if (!meetings_.empty()) throw std::logic_error("the simulated job hangs");
  }

  static std::uint32_t call(Rank& rank, std::string_view name, Time until = 0) {
    const Time start = rank.host;
    rank.host = std::max(start, until) + kCall;
    rank.rows.rows().calls.push_back(
        {start, rank.host, ++rank.correlation, rank.rows.thread(100), rank.rows.string(name)});
    return rank.correlation;
  }

  static Index stream(Rank& rank, std::uint32_t id) {
    return rank.rows.stream({.device = 0, .id = id, .kind = StreamKind::kNonBlocking});
  }

  static void add_kernel(Rank& rank, std::string_view name, std::uint32_t on, Interval time,
                         std::uint32_t correlation) {
    rank.rows.rows().operations.push_back({time.start, time.end, correlation, stream(rank, on),
                                           rank.rows.work({.name = rank.rows.string(name)})});
    rank.free_at[on] = time.end;
  }

  void await_stream(Rank& rank, std::uint32_t waiting, std::uint32_t awaited) const {
    rank.free_at[waiting] = std::max(rank.free_at[waiting], rank.free_at[awaited]);
    if (!shape_.names_waits) return;
    rank.rows.rows().event_records.push_back(
        {call(rank, "cudaEventRecord"), stream(rank, awaited), 1});
    const Time start = rank.host;
    const std::uint32_t correlation = call(rank, "cudaStreamWaitEvent");
    rank.rows.rows().waits.push_back(
        {start, rank.host, correlation, stream(rank, waiting), 1, WaitKind::kStreamForEvent});
  }

  void compute(Rank& rank, std::string_view name, Time length) const {
    rank.plan.emplace_back([=, this, &rank] {
      for (int kernel = 0; kernel < shape_.kernels_per_layer; ++kernel) {
        const double factor = std::uniform_real_distribution(0.99, 1.01)(rank.noise) *
                              (rank.is_faulty ? fault_.slowdown : 1);
        const std::uint32_t launch = call(rank, "cudaLaunchKernel");
        const Time start = std::max(rank.host, rank.free_at[kCompute]) + kKernelGap;
        add_kernel(rank, name, kCompute,
                   {start, start + static_cast<Time>(factor * static_cast<double>(length)) /
                                       shape_.kernels_per_layer},
                   launch);
      }
      return true;
    });
  }

  void note_calls(Rank& rank, const std::vector<CollectiveCall>& calls) const {
    for (CollectiveCall one : calls) {
      one.time = rank.host;
      one.thread = rank.rows.thread(100);
      if (shape_.names_calls) rank.rows.rows().collective_calls.push_back(one);
    }
  }

  void communicate(Rank& rank, std::vector<CollectiveCall> calls, std::uint32_t on, Time transfer) {
    if (calls.empty()) return;
    std::vector<MeetingKey> keys;
    for (CollectiveCall& one : calls) {
      one.sequence = ++rank.sequences[{one.communicator, one.kind, one.peer}];
      one.joins_group = !keys.empty();
      const int own = has_one_peer(one.kind) ? one.rank : kUnknown;
      const bool sends = one.kind == CollectiveKind::kSend;
      keys.emplace_back(one.communicator, sends ? own : one.peer, sends ? one.peer : own,
                        one.sequence);
    }
    rank.plan.emplace_back([=, this, &rank, launch = std::uint32_t{0}, start = Time{0}]() mutable {
      if (launch == 0) {
        if (on != kCompute) await_stream(rank, on, kCompute);
        note_calls(rank, calls);
        launch = call(rank, "cuLaunchKernelEx");
        start = std::max(rank.host, rank.free_at[on]) + kKernelGap;
        for (const MeetingKey& key : keys)
          arrive(key, has_one_peer(calls[0].kind) ? 2 : calls[0].size, start);
      }
      const std::optional<Time> complete = leave(keys);
      if (!complete) return false;
      const Time end = *complete + transfer +
                       std::uniform_int_distribution<Time>(0, 3 * kMicrosecond)(rank.noise);
      add_kernel(rank,
                 has_one_peer(calls[0].kind) ? "ncclDevKernel_SendRecv"
                                             : "ncclDevKernel_AllReduce_Sum_bf16",
                 on, {start, end}, launch);
      return true;
    });
  }

  void arrive(const MeetingKey& key, std::uint32_t ranks, Time start) {
    Meeting& meeting = meetings_.try_emplace(key, Meeting{0, ranks, ranks}).first->second;
    meeting.last_start = std::max(meeting.last_start, start);
    --meeting.missing;
    has_arrived_ = true;
  }

  std::optional<Time> leave(const std::vector<MeetingKey>& keys) {
    if (std::ranges::any_of(
            keys, [this](const MeetingKey& key) { return meetings_.at(key).missing > 0; }))
      return std::nullopt;
    Time last_start = 0;
    for (const MeetingKey& key : keys) {
      last_start = std::max(last_start, meetings_.at(key).last_start);
      if (--meetings_.at(key).present == 0) meetings_.erase(key);
    }
    return last_start;
  }

  // Among the `size` ranks that lie `stride` apart.
  static CollectiveCall call_among(const Rank& rank, int stride, int size, CollectiveKind kind,
                                   std::uint64_t bytes) {
    const int own = rank.number / stride % size;
    return {.bytes = bytes,
            .communicator = static_cast<std::uint64_t>(stride) << 32 |
                            static_cast<std::uint64_t>(rank.number - own * stride),
            .size = static_cast<std::uint32_t>(size),
            .rank = own,
            .kind = kind};
  }

  void pass(Rank& rank, bool is_backward, bool reduces_gradients) {
    for (int layer = 0; layer < shape_.layers; ++layer) {
      compute(rank, is_backward ? "backward" : "forward",
              shape_.layer_time * (is_backward ? 2 : 1));
      if (shape_.tensor > 1)
        communicate(rank, {call_among(rank, 1, shape_.tensor, CollectiveKind::kAllReduce, 1 << 20)},
                    kCompute, shape_.activation_transfer);
      if (reduces_gradients && shape_.data > 1 && !shape_.are_replicas) {
        communicate(rank,
                    {call_among(rank, shape_.tensor * shape_.pipeline, shape_.data,
                                CollectiveKind::kAllReduce, 25 << 20)},
                    kGradients, shape_.gradient_transfer);
      }
    }
  }

  // With the stage before (-1) or after (1), if there is one.
  void exchange(Rank& rank, int side, bool sends, bool receives) {
    CollectiveCall message =
        call_among(rank, shape_.tensor, shape_.pipeline, CollectiveKind::kSend, 1 << 19);
    message.peer = message.rank + side;
    if (message.peer < 0 || message.peer >= shape_.pipeline) return;
    std::vector<CollectiveCall> calls;
    if (sends) calls.push_back(message);
    if (receives) calls.emplace_back(message).kind = CollectiveKind::kReceive;
    communicate(rank, calls, kCompute, shape_.layer_time / 20);
  }

  void plan_step(Rank& rank) {
    const Time start = rank.host;
    rank.host +=
        50 * kMicrosecond + (rank.is_faulty ? fault_.pause : 0) / 100 *
                                (fault_.is_graded && rank.number != fault_.ranks[0] ? 45 : 100);
    const int batches = shape_.micro_batches();
    const int ahead = shape_.pipeline - 1 - rank.number / shape_.tensor % shape_.pipeline;
    for (int batch = 0; batch < ahead; ++batch) {
      exchange(rank, -1, false, true);
      pass(rank, false, false);
      exchange(rank, 1, true, false);
    }
    exchange(rank, -1, false, true);
    for (int batch = 0; batch < batches; ++batch) {
      const bool goes_forward = batch + ahead < batches;
      if (goes_forward) pass(rank, false, false);
      exchange(rank, 1, goes_forward, true);
      pass(rank, true, batch + 1 == batches);
      exchange(rank, -1, true, batch + ahead + 1 < batches);
    }
    rank.plan.emplace_back([this, &rank] {
      if (shape_.data > 1) await_stream(rank, kCompute, kGradients);
      return true;
    });
    compute(rank, "optimizer", shape_.layer_time);
    rank.plan.emplace_back([&rank, start] {
      call(rank, "cudaDeviceSynchronize", rank.free_at[kCompute]);
      rank.rows.rows().ranges.push_back(
          {start, rank.host, rank.rows.thread(100), rank.rows.string("step")});
      return true;
    });
  }

  JobShape shape_;
  PlantedFault fault_;
  std::mt19937 chance_;
  std::deque<Rank> ranks_;
  std::map<MeetingKey, Meeting> meetings_;
  bool has_arrived_ = false;
  Batch batch_;
};

}  // namespace warptrace

#include <algorithm>
#include <map>

#include "analysis/findings/job_rules.h"
#include "base/text.h"

namespace warptrace {
namespace {

bool has_all_ranks(const Job& job, Index rank, const Job::Visit& visit) {
  if (visit.late_rank == kNone) return false;
  const CollectiveSeries& series = job.series(rank, visit);
  if (series.peer != kUnknown) return true;
  const std::uint32_t size = series.size != 0 ? series.size : job.ranks()[rank].world_size;
  return job.matching().meetings[job.matching().meeting_of[rank][visit.row]].ranks >= size ||
         (series.size == 0 && job.ranks().size() >= size);
}

// By visit. Where ranks are missing, the quicker collectives of a size tell what its transfer
// takes.
std::vector<Time> transfer_times(const Job& job, Index rank) {
  std::vector<Time> transfers;
  std::map<std::pair<Index, std::uint64_t>, std::vector<Time>> by_size;
  const auto size_of = [&](const Job::Visit& visit) {
    return std::pair(job.collective(rank, visit).series, job.collective(rank, visit).bytes);
  };
  for (const Job::Visit& visit : job.visits(rank)) {
    transfers.push_back(duration(job.collective(rank, visit)) - visit.waiting);
    if (size_of(visit).second > 0) by_size[size_of(visit)].push_back(transfers.back());
  }
  for (auto& [size, times] : by_size) std::ranges::sort(times);
  for (std::size_t at = 0; at < transfers.size(); ++at) {
    const Job::Visit& visit = job.visits(rank)[at];
    const auto alike = by_size.find(size_of(visit));
    if (alike != by_size.end() && !has_all_ranks(job, rank, visit))
      transfers[at] = std::min(transfers[at], alike->second[alike->second.size() / 4]);
  }
  return transfers;
}

// The transfers in which one rank was blocked.
struct Exposure {
  Index rank = 0;
  Time total = 0;
  std::uint64_t count = 0;
  Time lacking_ranks = 0;
  std::map<Index, Time> by_series;
  // Collectives of one size between kernels, of which none overlaps them.
  Time between_layers = 0;
  Time gathering_between_layers = 0;
  std::uint64_t count_between_layers = 0;
};

Exposure exposure_of(const Job& job, Index rank, const std::vector<Time>& transfers) {
  constexpr Time kShortestLayer = 20 * kMicrosecond;
  Exposure exposure{.rank = rank};
  std::map<Index, std::uint64_t> last_bytes;  // by series
  for (std::size_t at = 0; at < transfers.size(); ++at) {
    const Job::Visit& visit = job.visits(rank)[at];
    const OutlinedCollective& collective = job.collective(rank, visit);
    const Time exposed = std::min(collective.blocked, transfers[at]);
    if (!visit.is_judged || exposed <= 0) continue;
    accumulate(exposure.total, exposed);
    accumulate(exposure.by_series[collective.series], exposed);
    ++exposure.count;
    if (!has_all_ranks(job, rank, visit)) accumulate(exposure.lacking_ranks, exposed);
    const bool repeats_size =
        std::exchange(last_bytes[collective.series], collective.bytes) == collective.bytes;
    if (repeats_size && collective.ready == collective.start && visit.own_time > kShortestLayer &&
        collective.blocked > duration(collective) / 10 * 9) {
      accumulate(exposure.between_layers, exposed);
      if (job.series(rank, visit).kind == CollectiveKind::kAllGather)
        accumulate(exposure.gathering_between_layers, exposed);
      ++exposure.count_between_layers;
    }
  }
  return exposure;
}

std::string fix_for_parallelism(const JobContext& context, const Exposure& exposure,
                                CollectiveKind kind) {
  using enum CollectiveKind;
  constexpr double kFewestLayers = 4;
  if (has_one_peer(kind) || kind == kSendReceive) {
    return "If these pass activations along a pipeline, overlap them with compute "
           "(--overlap-p2p-communication in Megatron, or isend and irecv). If they are an "
           "all-to-all, start it earlier with async_op=True.";
  }
  if (kind == kAllToAll) {
    return "Hide the exchange behind other work: split the batch in two, and run the experts or "
           "embeddings of one half while the other is sent. Send fewer bytes (fp8), and keep the "
           "group within one node if it fits.";
  }
  // Tensor parallelism reduces about as often as it gathers. If only gathers block, they are of
  // parameters that were not prefetched.
  if (exposure.between_layers > exposure.total / 2 &&
      exposure.gathering_between_layers < exposure.between_layers / 4 * 3 &&
      static_cast<double>(exposure.count_between_layers) >= kFewestLayers * context.step_count()) {
    return "They lie between the layers, as in tensor parallelism, where the next layer needs "
           "their result. Split over fewer GPUs and use the rest for data or pipeline parallelism, "
           "keep each group on NVLink, or overlap them with the matrix products (async TP in "
           "PyTorch, --tp-comm-overlap in Megatron).";
  }
  if (kind == kAllGather || kind == kReduceScatter) {
    return "They gather and scatter sharded parameters, as in FSDP or ZeRO. Prefetch the next "
           "layer's, keep them after the forward pass (reshard_after_forward=False), shard only "
           "within a node (HSDP), or give each GPU a larger batch.";
  }
  if (kind == kAllReduce) {
    return "If these average gradients, let them overlap the backward pass "
           "(DistributedDataParallel does; tune bucket_cap_mb), halve them with "
           "bf16_compress_hook, or accumulate over more batches under no_sync().";
  }
  return "Start them earlier and asynchronously (async_op=True), or less often.";
}

}  // namespace

std::optional<Finding> exposed_communication(const JobContext& context) {
  const Job& job = context.job;
  std::vector<std::vector<Time>> transfers(job.ranks().size());
  std::vector<Exposure> exposures;
  for (const Index rank : job.judged_ranks()) {
    transfers[rank] = transfer_times(job, rank);
    exposures.push_back(exposure_of(job, rank, transfers[rank]));
  }
  if (exposures.empty()) return std::nullopt;
  const auto median = exposures.begin() + (std::ssize(exposures) - 1) / 2;
  std::ranges::nth_element(exposures, median, {},
                           [](const Exposure& one) { return std::pair(one.total, one.rank); });
  const Exposure& exposure = *median;
  const RankOutline& outline = job.ranks()[exposure.rank];
  // No more can be hidden than there is other work to hide it behind.
  const Time saving = std::min(
      {exposure.total,
       context.replay.saving(
           {.transfer_saved = [&](Index rank, Index visit) { return transfers[rank][visit]; }}),
       job.in_window(exposure.rank, outline.compute_time)});
  if (!context.matters(saving) || exposure.count == 0) return std::nullopt;

  std::map<std::string_view, std::pair<Time, CollectiveKind>> by_name;
  for (const auto& [series, time] : exposure.by_series) {
    auto& [sum, kind] = by_name[outline.series[series].name];
    accumulate(sum, time);
    kind = outline.series[series].kind;
  }
  const auto& [name, main] =
      *std::ranges::max_element(by_name, {}, [](const auto& one) { return one.second; });
  Finding finding{.id = std::string(kExposedCommunication),
                  .message = concat("For ", context.how_long(exposure.total),
                                    " the GPU's work waits for data on its way between ranks, ",
                                    by_name.size() == 1 ? "in " : "most of all in ", name, ".",
                                    exposure.lacking_ranks > exposure.total / 10
                                        ? " Not all ranks' traces are here, so part of that may be "
                                          "waiting for a late rank, which overlap does not cure."
                                        : ""),
                  .fix = fix_for_parallelism(context, exposure, main.second),
                  .evidence = outline.origin,
                  .where = outline.blocked_lines};
  finding.evidence.count = exposure.count;
  finding.evidence.total = context.in_all(exposure.total);
  Time blocked = 0;
  for (const LineShare& line : finding.where) accumulate(blocked, line.time);
  for (LineShare& line : finding.where) {
    for (Time* time : {&line.time, &line.in_backward_pass})
      *time = share_of(finding.evidence.total, *time, blocked);
  }
  context.set_saving(finding, saving);
  return finding;
}

}  // namespace warptrace

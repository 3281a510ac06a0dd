#include "view/details.h"

#include "analysis/names.h"
#include "base/text.h"
#include "base/units.h"
#include "columns/words.h"
#include "view/gap_account.h"

namespace warptrace {
namespace {

void link(Details& details, std::string_view role, std::optional<Place> place, bool is_cause) {
  if (place) details.links.push_back({std::string(role), *place, is_cause});
}

std::string describe_size(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  return y <= 1 && z <= 1 ? format_count(x) : concat(x, " × ", y, " × ", z);
}

void add_work(const Work& work, Time length, Details& details) {
  const auto add = [&](bool is_known, std::string_view name, std::string value) {
    if (is_known) details.facts.emplace_back(name, std::move(value));
  };
  const std::uint64_t shared = shared_bytes_of(work).value_or(0);
  add(work.grid_x != 0, "grid", describe_size(work.grid_x, work.grid_y, work.grid_z));
  add(work.block_x != 0, "block", describe_size(work.block_x, work.block_y, work.block_z));
  add(work.registers != 0, "registers", format_count(work.registers));
  add(shared != 0, "shared memory", format_bytes(shared));
  add(work.local_bytes != 0, "local memory", format_bytes(work.local_bytes));
  add(work.bytes != 0, "size", format_bytes(work.bytes));
  add(work.batched != 0, "copies in its batch", format_count(work.batched));
  if (work.bytes != 0 && length > 0) {
    add(true, "bandwidth",
        format_bandwidth(static_cast<double>(work.bytes) * kSecond / static_cast<double>(length)));
  }
  add(!host_memory_of(work).empty(), "host memory", std::string(host_memory_of(work)));
  add(work.graph != 0, "graph", concat(work.graph));
}

void add_if_known(Details& details, std::string_view name, std::string_view value) {
  if (!value.empty()) details.facts.emplace_back(name, value);
}

void add_line(const TraceView& view, Details& details) {
  const CallSites& sites = view.call_sites();
  if (const Index line = sites.line_of(details.stack); line != kNone)
    details.facts.emplace_back("line", sites.lines()[line].label());
  add_if_known(details, "operator", view.trace().text(sites.operator_of(details.stack)));
}

std::string_view role_of(Blocker::Kind kind) {
  switch (kind) {
    case Blocker::Kind::kEvent:
      return "waited, by an event, for";
    case Blocker::Kind::kDefaultStream:
      return "waited, by the default stream, for";
    case Blocker::Kind::kRoom:
      return "waited for room behind";
    default:
      return "waited in its stream for";
  }
}

}  // namespace

Inspector::Inspector(const Scene& scene, const Report& report)
    : scene_(scene), trace_(scene.trace), finds_causes_(true) {
  if (!report.ranks.empty()) peers_.emplace(scene.view);
  first_operations_.resize(trace_.calls.size());
  for (auto row = static_cast<Index>(trace_.operations.size()); row > 0; --row) {
    if (const Index call = trace_.operations[row - 1].call; call != kNone)
      first_operations_[call] = row;
  }
}

Details Inspector::inspect(Place place) const {
  const Track& track = scene_.track_of(place.lane);
  const Index row = scene_.lane(place.lane).row_at(place.index);
  Details details{.stack = scene_.stack_at(place)};
  switch (track.kind) {
    case TrackKind::kStream:
      add_operation(row, details);
      break;
    case TrackKind::kUnfinished:
      details.facts.emplace_back("not ended", "when its process was last seen");
      add_line(scene_.view, details);
      link(details, "launched by",
           scene_.place_of_call(trace_.running[(*track.derived)[row].source].call), true);
      break;
    case TrackKind::kCalls:
      add_call(row, details);
      break;
    case TrackKind::kIdle:
      add_gap((*track.derived)[row], details);
      break;
    case TrackKind::kProjection:
      link(details, "launched in", scene_.place_of_range((*track.derived)[row].source), true);
      break;
    case TrackKind::kGraphs:
      if (const Index call = trace_.operations[(*track.derived)[row].source].call; call != kNone)
        link(details, "launched by", scene_.place_of_call(call), true);
      break;
    case TrackKind::kActivities:
    case TrackKind::kSampledStacks:
      add_if_known(details, "first sampled",
                   word_for(trace_.stack_samples[(*track.derived)[row].source].state));
      break;
    case TrackKind::kRanges:
      if (const StringId domain = trace_.ranges[row].domain; domain != 0)
        details.facts.emplace_back("domain", trace_.text(domain));
      if (trace_.ranges[row].is_open) details.facts.emplace_back("still open", "at the end");
      break;
    default:
      break;
  }
  return details;
}

void Inspector::add_operation(Index row, Details& details) const {
  const Operation& operation = trace_.operations[row];
  add_work(trace_.work_of(operation), duration(operation), details);
  if (trace_.work_of(operation).kind == WorkKind::kKernel && finds_causes_) {
    if (const KernelClass own = scene_.view.kernel_classes().class_of(operation);
        own != KernelClass::kUnknownClass)
      details.facts.emplace_back("class", name_of(own));
    add_collective(row, details);
  }
  add_line(scene_.view, details);
  if (operation.call != kNone) {
    details.facts.emplace_back("queued for",
                               format_duration(operation.start - submit_time(trace_, operation)));
    link(details, "launched by", scene_.place_of_call(operation.call), true);
  }
  if (finds_causes_ && !trace_.processes[trace_.process_of(operation)].omits_work)
    add_blocker(row, details);
}

void Inspector::add_collective(Index row, Details& details) const {
  constexpr std::size_t kMaxPeers = 16;
  const std::span<const Collective> own =
      scene_.view.collectives().among({&trace_.operations[row], 1});
  if (own.empty()) return;
  details.facts.emplace_back("collective",
                             concat(name_of(trace_, own[0]), own[0].bytes == 0 ? "" : " of ",
                                    own[0].bytes == 0 ? "" : format_bytes(own[0].bytes)));
  std::vector<CollectivePeers::Part> parts =
      peers_ ? peers_->of(row) : std::vector<CollectivePeers::Part>();
  Time waiting = -1;
  std::erase_if(parts, [&](const CollectivePeers::Part& part) {
    if (part.operation == row) waiting = std::max(waiting, part.waiting);
    return part.operation == row;
  });
  if (waiting >= 0)
    details.facts.emplace_back("waited for others", waiting > 0 ? format_duration(waiting) : "no");
  if (parts.size() > kMaxPeers)
    details.facts.emplace_back("peers", concat(parts.size(), ", of which the latest are listed"));
  std::ranges::stable_sort(parts, {}, [](const CollectivePeers::Part& part) {
    return std::pair(!part.came_last, part.waiting);
  });
  for (const CollectivePeers::Part& part : parts | std::views::take(kMaxPeers)) {
    const std::optional<Place> place = scene_.place_of_operation(part.operation);
    if (!place) continue;
    const std::int32_t rank =
        trace_.processes[trace_.process_of(trace_.operations[part.operation])].identity.rank;
    const std::string who =
        rank == kUnknown ? scene_.group_of(place->lane).title : concat("rank ", rank);
    details.links.push_back({part.came_last
                                 ? who + " came last"
                                 : concat(who, " waited ", format_duration(part.waiting)),
                             *place, part.came_last ? std::optional(true) : std::nullopt});
  }
}

void Inspector::add_blocker(Index row, Details& details) const {
  const Blocker blocker = scene_.view.blockers().of(row);
  if (blocker.operation != kNone) {
    link(details, role_of(blocker.kind), scene_.place_of_operation(blocker.operation), true);
  } else if (blocker.kind == Blocker::Kind::kLaunch) {
    details.facts.emplace_back("waited for", "its launch");
  }
}

void Inspector::add_call(Index row, Details& details) const {
  constexpr std::size_t kMaxLinks = 8;
  if (const std::uint32_t result = trace_.calls[row].result; result != 0)
    details.facts.emplace_back("failed", concat("with error ", result));
  add_line(scene_.view, details);
  if (!finds_causes_) return;
  const Index own = first_operations_[row] - 1;
  if (own != kNone) link(details, "launched", scene_.place_of_operation(own), false);
  for (const Dependencies::HostWait& wait : std::ranges::equal_range(
           scene_.view.dependencies().host_waits, row, {}, &Dependencies::HostWait::call)) {
    if (wait.on != own && trace_.operations[wait.on].end > trace_.calls[row].start &&
        details.links.size() < kMaxLinks)
      link(details, "waited for", scene_.place_of_operation(wait.on), true);
  }
}

void Inspector::add_gap(const Derived& gap, Details& details) const {
  const Operation& next = trace_.operations[gap.source];
  const IdleTimes times = scene_.view.idle_causes().explain({gap.start, gap.end}, next);
  for (std::size_t cause = 0; cause < times.size(); ++cause) {
    if (times[cause] > 0)
      details.facts.emplace_back(kIdleCauseNames[cause], format_duration(times[cause]));
  }
  const GapAccount account = account_for_gap(scene_, gap);
  details.stack = account.stack;
  add_if_known(details, "thread", account.thread);
  add_if_known(details, "which was", account.activity);
  add_if_known(details, "operator", account.operator_name);
  add_if_known(details, "line", account.line);
  if (next.call != kNone) link(details, "ended by", scene_.place_of_call(next.call), true);
  link(details, "followed by", scene_.place_of_operation(gap.source), false);
}

}  // namespace warptrace

#include "view/gap_account.h"

#include <numeric>

#include "analysis/stacks/stack_totals.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

bool is_most_of(Time part, Interval gap) { return part >= duration(gap) - part; }

// The innermost slice of a thread's track that covers most of the gap.
std::optional<Place> covering(const Scene& scene, TrackKind kind, Index thread, Interval gap) {
  const Track* track = scene.find_track(kind, thread);
  if (track == nullptr) return std::nullopt;
  for (const Index id : std::views::reverse(track->lanes())) {
    const Lane& lane = scene.lane(id);
    const Index index = lane.first_from(std::midpoint(gap.start, gap.end));
    if (index == lane.size()) continue;
    const Slice slice = lane.at(index);
    const Interval shared = overlap({slice.start, slice.end}, gap);
    if (shared.start < shared.end && is_most_of(duration(shared), gap)) return Place{id, index};
  }
  return std::nullopt;
}

void name_line(const CallSites& sites, std::string_view lead, StackId stack, GapAccount& account) {
  account.stack = stack;
  if (const Index line = sites.line_of(stack); line != kNone)
    account.line = concat(lead, sites.lines()[line].label());
}

// Returns whether there were samples.
bool add_samples(const TraceView& view, const GapSides& sides, Interval gap, GapAccount& account) {
  HostProfile profile;
  view.host_samples().add_to(profile, sides.thread, sides.awaited);
  if (profile.total == 0) return false;
  const CallSites& sites = view.call_sites();
  const TimeByStack stacks = profile.scaled_to(duration(sides.awaited));
  std::map<Index, Time> by_line;
  for (const auto& [stack, time] : stacks) accumulate(by_line[sites.line_of(stack)], time);
  const StackId foremost =
      std::ranges::max_element(stacks, {}, [&](const auto& entry) {
        return std::tuple(by_line[sites.line_of(entry.first)], entry.second, entry.first);
      })->first;
  name_line(sites, "", foremost, account);
  if (const Time time = by_line[sites.line_of(foremost)];
      !account.line.empty() && !is_most_of(time, gap))
    account.line.insert(0, concat(format_share(time, duration(gap)), " at "));
  if (profile.time_of(profile.main_activity()) >= profile.total / 2)
    account.activity = kActivityNames[static_cast<std::size_t>(profile.main_activity())];
  return true;
}

}  // namespace

GapAccount account_for_gap(const Scene& scene, const Derived& gap) {
  const Trace& trace = scene.trace;
  const CallSites& sites = scene.view.call_sites();
  const Interval span{gap.start, gap.end};
  const Operation& next = trace.operations[gap.source];
  const std::optional<GapSides> sides = sides_of_gap(scene.view, span, next);
  if (!sides) return {};
  const Index launcher = trace.calls[next.call].thread;
  Index thread = launcher;
  GapAccount account;
  const std::optional<Place> call = covering(scene, TrackKind::kCalls, launcher, span);
  if (call && scene.stack_at(*call) != 0) {
    name_line(sites, "", scene.stack_at(*call), account);
    account.operator_name = trace.text(sites.operator_of(account.stack));
  } else if (!is_most_of(duration(sides->awaited), span)) {
    name_line(sites, "", sides->of_rest, account);
  } else if (add_samples(scene.view, *sides, span, account)) {
    thread = sides->thread;
  } else {
    name_line(sites, "after ", sides->last_call, account);
  }

  if (const std::optional<Place> place = covering(scene, TrackKind::kOperators, launcher, span)) {
    const auto label = static_cast<LabelId>(scene.lane(place->lane).at(place->index).tag);
    account.operator_name = scene.labels[label].text;
  }
  if (const StringId following = sites.operator_of(sites.stack_of(next));
      account.operator_name.empty() && following != 0)
    account.operator_name = concat("before ", trace.text(following));

  for (const TrackKind kind : {TrackKind::kCalls, TrackKind::kActivities}) {
    if (const Track* track = scene.find_track(kind, thread)) {
      const Group& group = scene.group_of(track->first_lane);
      account.thread = concat(group.title, " (", group.subtitle, ")");
    }
  }
  return account;
}

}  // namespace warptrace

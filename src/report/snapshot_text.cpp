#include "report/snapshot_text.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "columns/words.h"
#include "report/place_text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

struct Alike {
  const ThreadPlace* first;
  std::string where;
  std::size_t count = 1;
};

std::string describe_place(const ThreadPlace& thread) {
  std::vector<std::string> parts;
  if (thread.state != ThreadState::kUnspecified) parts.emplace_back(word_for(thread.state));
  if (!thread.inside.empty()) parts.push_back("in " + elide(thread.inside, 40));
  if (thread.line) {
    parts.push_back(concat("at ", thread.line->with_function(),
                           thread.line->source.empty() ? "" : ":  ", thread.line->source));
  }
  return parts.empty() ? "unknown" : join(parts, " ");
}

// A pool's threads all wait in one place.
std::vector<Alike> group_threads(const std::vector<ThreadPlace>& threads) {
  std::vector<Alike> groups;
  for (const ThreadPlace& thread : threads) {
    std::string where = describe_place(thread);
    const auto known = std::ranges::find(groups, where, &Alike::where);
    if (known == groups.end()) {
      groups.push_back({&thread, std::move(where)});
    } else {
      ++known->count;
    }
  }
  return groups;
}

}  // namespace

std::string describe_snapshot(const SnapshotSummary& snapshot) {
  const std::string span = concat(format_duration(duration(snapshot.span)), ", up to ",
                                  format_duration(snapshot.span.end), " into the run");
  if (snapshot.reason.empty()) return "it holds " + span;
  if (snapshot.reason == property::kForSlowStep)
    return concat("a snapshot of ", span, ", taken for a slow step");
  return concat("a snapshot of ", span,
                snapshot.reason == property::kForSilence ? ", taken for a silence" : "");
}

void write_snapshot(Page& page, const SnapshotSummary& snapshot, std::size_t most_threads) {
  if (snapshot.began_late) {
    page.wrap(
        "Tracing began late, so it does not know what was allocated, captured into graphs or "
        "launched before.",
        0);
  }
  if (const std::optional<StalledStep>& step = snapshot.slow_step) {
    page.gap();
    page.put("The slow step ", Tone::kWarning)
        .wrap(
            concat(
                "took ", format_duration(duration(step->span)), " from ",
                format_duration(step->span.start),
                step->usual == 0 ? ""
                                 : ", where the usual one takes " + format_duration(step->usual),
                ". ",
                step->kernel.empty()
                    ? concat("The GPU was idle for ",
                             format_share(step->idle, duration(step->span)), " of it.")
                    : concat("The GPU was busy, most of all with ", elide(step->kernel, 60), ".")),
            2);
    write_places(page, step->where);
  }
  if (snapshot.threads.empty()) return;
  page.gap();
  page.put(concat("Threads, at ", format_duration(snapshot.threads_time)), Tone::kStrong)
      .end_line();
  const std::vector<Alike> groups = group_threads(snapshot.threads);
  std::size_t hidden = 0;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    const auto& [thread, where, count] = groups[at];
    hidden += at < most_threads ? 0 : count;
    if (at >= most_threads) continue;
    page.put(concat("  ", thread->tid, thread->name.empty() ? "" : " ", thread->name,
                    count == 1 ? "" : concat(" and ", count - 1, " more"), ": "),
             Tone::kAccent)
        .wrap(where, 6);
  }
  if (hidden > 0)
    page.put(concat("  and ", count_of(hidden, "other"), "; report --json has all stacks"),
             Tone::kFaint)
        .end_line();
  for (const UnfinishedWork& work :
       std::span(snapshot.unfinished).first(std::min(snapshot.unfinished.size(), most_threads))) {
    page.put("  not ended: ", Tone::kAccent)
        .wrap(concat(elide(work.name, 60), " on stream ", work.stream,
                     work.line ? ", from " + work.line->with_function() : ""),
              6);
  }
}

}  // namespace warptrace

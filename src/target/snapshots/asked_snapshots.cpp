#include "target/snapshots/asked_snapshots.h"

#include <algorithm>

#include "trace/clock_alignment.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

constexpr Time kPollPeriod = 100 * kMillisecond;
constexpr Time kUsualLook = 5 * kSecond;        // where nothing has been kept
constexpr Time kUsualLookBack = 60 * kSecond;   // where all has
constexpr Time kLongestWaking = 5 * kSecond;    // loading CUPTI can block in a process that hangs
constexpr Time kSettling = 200 * kMillisecond;  // the first traced launches are slow
constexpr Time kLastDelivery = 350 * kMillisecond;  // for the work up to a snapshot's end to arrive

}  // namespace

void AskedSnapshots::observe(const Batch& batch) {
  for (const Property& row : batch.properties) {
    if (batch.strings[row.key] == property::kAwokeAt) awake_.insert(batch.source);
  }
}

Time AskedSnapshots::held_from() const {
  Time first = kForever;
  for (const auto& [stem, look] : looks_)
    first = std::min(first, look.span ? look.span->start : look.asked);
  return first;
}

void AskedSnapshots::begin(Look& look) {
  if (file_ == nullptr) {
    throw Error("this job sends its recording elsewhere, and keeps none of it",
                "Read that file, or start the job with --keep or --standby.");
  }
  const bool has_kept = !settings_.standby || (settings_.keeps && traced_from_);
  look.asked = job_.now();
  look.length = look.request.length() == 0 && !has_kept ? kUsualLook : look.request.length();
  if (look.length == 0) {
    look.span = {settings_.keeps ? file_->kept_from() : look.asked - kUsualLookBack, look.asked};
    return;
  }
  file_->add_keyframes();
  if (std::exchange(is_tracing_, true)) return;
  awake_.clear();
  job_.switch_tracing(true);
}

// Returns whether it is done.
bool AskedSnapshots::advance(Look& look, bool is_last) {
  const Time now = job_.now();
  if (look.request.is_abandoned()) return true;
  if (settings_.standby && !traced_from_ &&
      (awake_.size() >= job_.live_process_count() || now - look.asked > kLongestWaking ||
       is_last)) {
    traced_from_ = now + kSettling;
    job_.note_tracing_from(*traced_from_);
  }
  if (!look.span && (!settings_.standby || traced_from_)) {
    const Time start = std::max({now, file_->last_time(), traced_from_.value_or(0)});
    look.span = {start, shifted(start, look.length)};
  }
  if (!look.span || (now < look.span->end && !is_last)) return false;
  if (!look.threads)
    look.threads = watch_.is_any_quiet(now) && !is_last ? job_.dump_all_threads() : ThreadDump();
  if (now - look.span->end < kLastDelivery && !is_last) return false;
  deliver(look, {std::min(look.span->start, now), std::min(look.span->end, now)}, *look.threads);
  return true;
}

void AskedSnapshots::deliver(Look& look, Interval span, const ThreadDump& threads) {
  const SnapshotCut cut = job_.cut({property::kOnRequest, span, threads});
  WtrWriter result(look.request.open_result());
  file_->write_snapshot(cut, result);
  result.close();
  look.request.succeed();
}

void AskedSnapshots::take_requests() {
  for (const std::string& stem : SnapshotRequest::stems_in(settings_.folder)) {
    if (looks_.contains(stem)) continue;
    try {
      begin(looks_.try_emplace(stem, stem).first->second);
    } catch (const Error& error) {
      const auto made = looks_.find(stem);
      if (made == looks_.end()) {
        SnapshotRequest::remove(stem);
        continue;
      }
      made->second.request.fail(error);
      looks_.erase(made);
    }
  }
}

void AskedSnapshots::serve(bool is_last) {
  if (is_last || job_.now() >= next_poll_) {
    next_poll_ = job_.now() + kPollPeriod;
    take_requests();
  }
  for (auto look = looks_.begin(); look != looks_.end();) {
    bool is_done = true;
    try {
      is_done = advance(look->second, is_last);
    } catch (const Error& error) {
      look->second.request.fail(error);
    }
    look = is_done ? looks_.erase(look) : std::next(look);
  }
  if (!looks_.empty() || !settings_.standby || settings_.keeps || !is_tracing_) return;
  is_tracing_ = false;
  traced_from_.reset();
  job_.switch_tracing(false);
}

}  // namespace warptrace

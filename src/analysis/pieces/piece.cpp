#include "analysis/pieces/piece.h"

#include <algorithm>
#include <numeric>

namespace warptrace {

std::unique_ptr<const TraceView> PieceCutter::select(const Trace& trace) {
  Selection own = selection_;
  try {
    const Scope steps_only(trace, {.step = own.step});
    has_seen_step_ = true;
  } catch (const UnknownRange& error) {
    missing_step_ = error;
    own.step.clear();
    own.ignores_steps = true;
  }
  try {
    auto view = std::make_unique<const TraceView>(trace, std::move(own));
    has_seen_range_ = true;
    return view;
  } catch (const UnknownRange& error) {
    missing_range_ = error;
    return nullptr;
  }
}

// At the end of its last step, unless that would leave most of it to be read again.
void PieceCutter::choose_end(Piece& piece, Interval loaded) {
  const Time start = std::max(own_start_, std::min(piece.first_start, loaded.end - 1));
  const Steps* steps =
      piece.view && piece.view->steps().count() > 0 ? &piece.view->steps() : nullptr;
  const Time middle = std::midpoint(start, loaded.end);
  piece.own.end = loaded.end;
  next_start_ = loaded.end - (loaded.end - start) / 100;
  if (steps == nullptr) return;
  selection_.resumes_at = steps->issued().end;
  const std::size_t before_last = steps->count() - std::min<std::size_t>(steps->count(), 2);
  const Time reach = (loaded.end - start) / 4;
  Time restart = std::max(steps->issued(before_last).start, steps->issued().end - reach);
  // The host may be far ahead, and then only its launches are read again.
  if (restart <= middle)
    restart = std::max(steps->time(before_last).start, steps->time().end - reach);
  if (restart <= middle) return;
  piece.own.end = std::min(steps->time().end, loaded.end);
  next_start_ = restart;
}

Piece PieceCutter::cut(Trace trace, bool is_last) {
  std::vector<Device> devices(trace.devices.begin(), trace.devices.end());
  busy_until_.resize(devices.size(), -kForever);
  for (std::size_t device = 0; device < devices.size(); ++device)
    devices[device].busy_until = busy_until_[device];
  trace.devices = SharedRows<Device>(std::move(devices));

  Piece piece{select(trace), {own_start_, kForever}};
  if (!trace.operations.empty()) piece.first_start = trace.operations[0].start;
  if (!is_last) choose_end(piece, trace.loaded);
  if (const auto own = starting_in(trace.operations, piece.own); !own.empty()) {
    piece.first_start = own.front().start;
    piece.last_start = own.back().start;
  }
  if (is_last && !has_seen_step_ && missing_step_) throw UnknownRange(*missing_step_);
  if (is_last && !has_seen_range_ && missing_range_) throw UnknownRange(*missing_range_);

  own_start_ = piece.own.end;
  if (!piece.view) return piece;
  for (const Operation& operation : starting_in(piece.view->trace().operations, piece.own)) {
    Time& until = busy_until_[trace.device_of(operation)];
    until = std::max(until, operation.end);
  }
  return piece;
}

}  // namespace warptrace

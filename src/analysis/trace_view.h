#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "analysis/collectives/collectives.h"
#include "analysis/derived/blockers.h"
#include "analysis/derived/dependencies.h"
#include "analysis/derived/idle_causes.h"
#include "analysis/derived/range_instances.h"
#include "analysis/kernels/counter_means.h"
#include "analysis/kernels/kernel_classes.h"
#include "analysis/memory/growth.h"
#include "analysis/memory/memory_levels.h"
#include "analysis/program_traits.h"
#include "analysis/selection.h"
#include "analysis/stacks/host_rests.h"
#include "analysis/steps/steps.h"
#include "analysis/warnings.h"
#include "base/lazy.h"
#include "trace/trace.h"

namespace warptrace {

// A selection of a trace, and the tables that are derived from it. The report, the viewer and the
// exporters all read these, so they cannot disagree.
//
//   const TraceView steps(trace, {.range = "step"});   // `trace` stays as it is
//   steps.idle_causes().total(device);
//
// Each table is computed once, when it is first needed. Any threads may use a view.
class TraceView {
 public:
  // Throws UnknownRange.
  explicit TraceView(Trace whole, Selection selection = {});
  // Some processes' part of `selected.trace()`, which is selected already.
  TraceView(Trace part, const TraceView& selected);
  TraceView(const TraceView&) = delete;
  TraceView& operator=(const TraceView&) = delete;
  ~TraceView() = default;

  // It has only the selected operations, trimmed to the window. Its other tables are whole, since
  // those operations refer to them; scope() tells which of their rows are selected.
  const Trace& trace() const { return trace_; }
  const Selection& selection() const { return selection_; }
  const Scope& scope() const { return scope_; }

  // The same operations with their own times, for showing them one by one. Null if the window
  // trimmed none.
  std::unique_ptr<const TraceView> untrimmed() const;

  // The events that start in `own`, whole, so that the totals of a recording's pieces add up. It
  // copies no events, and must not outlive this view.
  std::unique_ptr<const TraceView> part_from(Interval own) const;

  // Whether work is left out from between what is selected, as Process::omits_work.
  bool omits_work() const;

  // Of the whole trace.
  const std::vector<Warning>& warnings() const {
    return whole_ != nullptr ? whole_->warnings() : warnings_->get(trace_).list;
  }

  const RangeInstances& range_instances() const {
    return whole_ != nullptr ? whole_->range_instances() : range_instances_.get(trace_);
  }
  const CallSites& call_sites() const {
    return whole_ != nullptr ? whole_->call_sites() : call_sites_.get(trace_);
  }
  const HostSamples& host_samples() const {
    return whole_ != nullptr ? whole_->host_samples() : host_samples_.get(trace_, call_sites());
  }
  const KernelClasses& kernel_classes() const {
    return whole_ != nullptr ? whole_->kernel_classes() : kernel_classes_.get(trace_, call_sites());
  }
  const Collectives& collectives() const {
    return whole_ != nullptr ? whole_->collectives() : collectives_.get(trace_, kernel_classes());
  }
  // They take in all the work on a GPU, also that of other ranks and outside a selected range.
  const KernelCounters& kernel_counters() const {
    return whole_ != nullptr ? whole_->kernel_counters()
                             : kernel_counters_.get(unselected_, scope_.window());
  }
  const HostRests& host_rests() const { return host_rests_.get(trace_, host_samples()); }
  const Dependencies& dependencies() const { return dependencies_.get(trace_); }
  const Blockers& blockers() const { return blockers_.get(trace_, dependencies()); }
  const IdleCauses& idle_causes() const { return idle_causes_.get(trace_, dependencies()); }
  const MemoryBlocks& memory_blocks() const {
    return whole_ != nullptr ? whole_->memory_blocks()
                             : memory_blocks_.get(trace_, traits(), call_sites());
  }
  void for_each_memory_level(const std::function<void(const MemoryLevel&)>& visit) const {
    warptrace::for_each_memory_level(trace_, memory_blocks(), scope_.window(), visit);
  }
  const ProgramTraits& traits() const { return traits_.get(trace_); }
  const CodePreparation& code_preparation() const {
    return code_preparation_.get(trace_, dependencies(), host_samples());
  }
  const Steps& steps() const {
    return steps_.get(trace_, dependencies(), code_preparation(), host_rests(), selection_, scope_);
  }

  // These need steps.

  const MemoryGrowth& memory_growth() const {
    return memory_growth_.get(trace_, memory_blocks(), call_sites(), steps());
  }
  // From the start of the selection to the first of them.
  Interval start_up() const;
  // Their part of the view, for totals. It copies no events, and must not outlive this view.
  std::unique_ptr<const TraceView> during_steps() const;
  // The GPUs, with their idle causes, during start_up() or the steps' time.
  std::vector<DeviceSummary> devices_during(Interval span) const;

 private:
  struct FoundWarnings {
    explicit FoundWarnings(const Trace& trace) : list(find_warnings(trace)) {}
    std::vector<Warning> list;
  };

  TraceView(const TraceView& whole, Interval time, Selection issued);
  TraceView(const TraceView& whole, Interval own);

  void select_operations();

  Trace trace_;
  Trace unselected_;
  Selection selection_;
  Scope scope_;
  std::vector<std::pair<Index, Interval>> trimmed_;  // operations, with the times that they had
  std::shared_ptr<Lazy<FoundWarnings>> warnings_ = std::make_shared<Lazy<FoundWarnings>>();
  Lazy<RangeInstances> range_instances_;
  Lazy<CallSites> call_sites_;
  Lazy<HostSamples> host_samples_;
  Lazy<KernelClasses> kernel_classes_;
  Lazy<Collectives> collectives_;
  Lazy<KernelCounters> kernel_counters_;
  Lazy<HostRests> host_rests_;
  Lazy<Dependencies> dependencies_;
  Lazy<Blockers> blockers_;
  Lazy<IdleCauses> idle_causes_;
  Lazy<MemoryBlocks> memory_blocks_;
  Lazy<MemoryGrowth> memory_growth_;
  Lazy<ProgramTraits> traits_;
  Lazy<CodePreparation> code_preparation_;
  Lazy<Steps> steps_;
  const TraceView* whole_ = nullptr;  // if this is its during_steps() or part_from()
};

}  // namespace warptrace

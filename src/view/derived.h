// The derived tables as slices and plots. Lists have an entry for each of the trace's devices,
// unless they say otherwise.
#pragma once

#include <vector>

#include "analysis/trace_view.h"
#include "trace/counters.h"
#include "view/labels.h"
#include "view/lane.h"

namespace warptrace {

struct Derived {
  Time start = 0;
  Time end = 0;
  LabelId label = 0;
  Index source = 0;  // a row of the trace
  Index depth = 0;   // of a range among the program's
};

// In order of their depth, and then of their start.
using DerivedSpans = std::vector<Table<Derived>>;

// From the first to the last operation that was launched inside a range, which is the source.
DerivedSpans project_ranges(const TraceView& view);

// From a graph launch's first node, which is the source, to its last.
DerivedSpans group_graph_launches(const Trace& trace);

// From when its process's other work was done until that was last seen. The source is a row of
// Trace::running.
DerivedSpans find_unfinished(const Trace& trace, const Labels& labels, Interval window);

// Each gap under its main cause. The source is the operation that ends it.
DerivedSpans find_idle_gaps(const TraceView& view);

std::vector<PlotSteps> plot_running_kernels(const Trace& trace);

// What each thread was sampled doing, and where. Neighbours that are alike are joined, and the
// source is the first of their samples. A thread whose Python functions are ranges has none.
struct SampledSpans {
  DerivedSpans activities;  // by thread
  DerivedSpans stacks;
};
SampledSpans join_samples(const TraceView& view, const Labels& labels, const Scope& scope);

std::vector<PlotSteps> plot_counter(const Trace& trace, const Counter& counter, Interval window);

}  // namespace warptrace

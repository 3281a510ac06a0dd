#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/stacks/source_line.h"

namespace warptrace {

// What a finding rests on. It holds no rows of the trace, so it outlives it. Whatever is unknown or
// does not apply is empty or 0.
struct Evidence {
  std::uint64_t count = 0;  // instances of the cause
  Time total = 0;           // their length together

  // The rest is about the worst instance.
  Interval worst;    // from the trace's origin
  std::string file;  // if the report covers several
  std::string host;
  std::optional<std::int32_t> rank;
  std::uint32_t pid = 0;
  Index device = kNone;  // in the trace
  std::int32_t gpu = kUnknown;
  std::string gpu_uuid;
  std::optional<std::uint32_t> stream;
  std::string operation;
  std::uint32_t operation_correlation = 0;
  std::string call;
  std::uint32_t call_correlation = 0;
  std::string range;

  void set_gpu(const Trace& trace, Index its_device);
};

// One cause of lost time. docs/findings.md explains each id.
struct Finding {
  std::string id;
  std::string message;
  std::string fix;
  std::optional<Time> saving;
  Evidence evidence;
  std::optional<Time> step_saving;  // if it is about steps
  std::string subject;           // the rank or file that it is about, if the report covers several
  std::vector<LineShare> where;  // the largest part first
  bool is_lower_bound = false;   // the fix saves at least that
  std::uint64_t leaked_per_step = 0;  // in bytes. A leak costs no time, but ends the run.
  std::optional<std::uint64_t> full_at_step;
  bool has_ended_the_run = false;  // so the failure has said all the rest

  std::string full_message() const { return subject.empty() ? message : subject + ": " + message; }
};

// Less than 2% of the run is not worth the user's time.
constexpr bool is_worth_reporting(Time saving, Time run) { return saving >= run / 50; }

void sort_by_saving(std::vector<Finding>& findings);

// A job gets one finding for each cause: that of the rank or file where it costs most.
void keep_costliest(std::vector<Finding>& findings, Finding finding);

inline bool is_wait_for_gpu(const Finding& finding) {
  return finding.id == "host-sync" || finding.id == "small-copies";
}

}  // namespace warptrace

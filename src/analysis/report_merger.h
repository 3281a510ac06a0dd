#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "analysis/total_sums.h"

namespace warptrace {

// Joins the reports on several files, such as the ranks of one job, keeping only their sums.
class ReportMerger {
 public:
  explicit ReportMerger(Selection selection, std::uint64_t memory_limit = UINT64_MAX)
      : findings_{.outlines = RankOutlines(memory_limit)} {
    merged_.selection = std::move(selection);
  }

  // Times count from the earliest report's origin. Returns false if the file only repeats another.
  bool add(const std::string& file, ReportDraft draft);
  void add_without_range(const std::string& file, const UnknownRange& error);

  // Throws UnknownRange if no file had the selected range.
  Report finish() &&;

 private:
  void add_warning(const std::string& file, const Warning& warning);
  void add_start(Time wall_start);
  bool is_repeat(const std::string& file, const Report& report);
  void list_warnings();
  void check_clocks();

  struct Occurrences {
    std::string file;  // the first
    Warning warning;
    std::size_t files = 0;
  };

  Report merged_;
  std::size_t file_count_ = 0;
  std::optional<UnknownRange> unknown_range_;
  std::optional<Time> first_start_;
  std::optional<Time> last_start_;
  std::size_t files_without_clock_ = 0;
  std::map<std::string, std::optional<Time>> start_by_file_;
  Findings findings_;
  std::vector<RankStanding> standings_;
  std::map<std::string, std::string> file_by_fingerprint_;
  std::vector<Occurrences> warnings_;
  TotalSums totals_;
  TotalSums totals_in_steps_;
  WorkInSteps in_steps_;
  std::map<std::string, decltype(CriticalPath::parts_in_steps)> path_in_steps_by_file_;
  bool all_have_steps_ = true;
};

// Those of a merged report's warnings that say which files do not count.
std::vector<Warning> warnings_of_left_out_files(const Report& merged);

}  // namespace warptrace

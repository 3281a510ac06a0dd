// What warptrace.open() gives Python: files with a selection, and all that can be asked of them.
//
// One file that fits the memory limit is read at once, and held. Others are read again for each
// kind of question, as the commands would. Any threads may ask, and all throws Error or
// Interrupted.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "export/arrow_stream.h"
#include "library/file_versions.h"
#include "loader/loader.h"
#include "view/html_report.h"

namespace warptrace {

// It does not depend on the trace that it came from.
struct OpenTable {
  std::vector<Column> columns;
  std::function<NextBatch()> start_reading;
  bool comes_in_pieces = false;
};

class OpenTrace {
 public:
  OpenTrace(const std::vector<std::string>& names, const std::string& fields, Selection selection);
  // Another selection of the same files.
  OpenTrace(const OpenTrace& other, Selection selection);

  const TraceFiles& files() const { return files_; }
  const Selection& selection() const { return selection_; }
  bool is_held() const { return view_ != nullptr; }

  const Report& report(Depth depth = Depth::kCauses) const { return analysis(depth).report; }
  std::string html(HtmlLimits limits) const;

  // One of trace_tables(), with the named columns or else with all.
  OpenTable table(const std::string& name, const std::vector<std::string>& columns) const;
  // What its tables lack.
  const std::vector<Warning>& warnings() const;

 private:
  struct Analysis {
    Analysis(const OpenTrace& trace, Depth depth);

    Report report;
    Trace last_piece;  // without its events
  };
  struct JoinedFiles {
    explicit JoinedFiles(const OpenTrace& trace);

    std::unique_ptr<const TraceView> view;
  };

  bool is_one_file() const { return files_.paths.size() == 1 && files_.unfinished.empty(); }
  void read_one_file();
  Loader loader(double times_events = MemoryLimit::kForReport) const;
  const Analysis& analysis(Depth depth) const;
  // Unless it is read in pieces.
  const TraceView& view() const { return view_ ? *view_ : *joined_.get(*this).view; }

  TraceFiles files_;
  FileVersions versions_;
  Selection selection_;
  std::optional<Trace> whole_;  // if it has been read without a selection
  std::unique_ptr<const TraceView> view_;
  bool is_in_pieces_ = false;
  std::array<Lazy<Analysis>, 2> analyses_;  // by depth
  Lazy<JoinedFiles> joined_;
};

}  // namespace warptrace

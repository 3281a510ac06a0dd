#pragma once

#include <memory>
#include <string>

#include "cli/file_arguments.h"
#include "export/output_file.h"
#include "view/scene.h"

namespace warptrace {

// What a timeline shows. Of a recording that is too large for the memory limit, that is an
// overview.
struct TimelineRun : LoadedRun {
  std::unique_ptr<PieceReader> parts;  // if it is an overview
  std::string title;
  Held held = Held::kAll;

  ShownRun shown() const { return {*view, title, file_of_process, held}; }
  // It makes the report, unless loading has.
  Report& analysed(Depth depth);
  // For a page that cannot load parts: a warning says what its timeline is. It needs the report.
  void settle_on_typical_step(const Selection& selection);
};

// It moves the bar from 0 to `share`. `runs` are held at once, and share the memory limit.
TimelineRun load_timeline(const FileArguments& arguments, const TraceFiles& files, Depth depth,
                          ProgressBar& bar, double share, int runs = 1);

// Commits it, and tells the user.
void write_page(OutputFile& out, const std::string& name, const std::string& page);

}  // namespace warptrace

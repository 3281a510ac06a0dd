#pragma once

#include <memory>
#include <string>

#include "loader/loader.h"
#include "view/html_report.h"
#include "view/scene.h"

namespace warptrace {

// What a timeline shows. Of a recording that is too large for the memory limit, that is an
// overview.
struct TimelineRun : LoadedRun {
  std::unique_ptr<PieceReader> parts;  // if it is an overview
  std::string title;
  Held held = Held::kAll;
  HtmlLimits page_limits;

  ShownRun shown() const { return {*view, title, file_of_process, held}; }
  // It makes the report, unless loading has.
  Report& analysed(Depth depth);
  // For a page that cannot load parts: a warning says what its timeline is. It needs the report.
  void settle_on_typical_step(const Selection& selection);
};

// The loader's limit should be that for a timeline.
TimelineRun load_timeline(const Loader& loader, const TraceFiles& files, const Selection& selection,
                          Depth depth);

}  // namespace warptrace

#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "view/viewer.h"

namespace warptrace {

// Serves the parts of a recording that is too large to hold, beside the Viewer of its overview.
// Each is a page of its own, under part/FROM/TO/, and one is in memory at a time. Times count from
// the origin.
class PartViewer {
 public:
  struct Source {
    Interval extent;
    // A window that holds this one and can be loaded, if there is one.
    std::function<std::optional<Interval>(Interval)> window_around;
    // Null if it does not fit after all.
    std::function<std::unique_ptr<const TraceView>(Interval)> load;
  };

  // All pages show the report on the whole.
  PartViewer(Source source, const Report& report, std::string title);

  // Nothing for a name that it leaves to the overview's Viewer.
  std::optional<HttpResponse> route(std::string_view name, const Query& query);

 private:
  HttpResponse describe(std::optional<Interval> part) const;
  HttpResponse fit(const Query& query) const;
  Viewer* viewer_for(Interval part);

  Source source_;
  const Report& report_;
  std::string title_;
  std::mutex mutex_;  // a part must not be replaced while it answers
  Interval loaded_;
  std::unique_ptr<const TraceView> view_;
  std::optional<Viewer> viewer_;
};

}  // namespace warptrace

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/json_writer.h"
#include "http/server.h"
#include "view/details.h"
#include "view/search.h"

namespace warptrace {

HttpResponse json_response(const std::function<void(JsonWriter&)>& write_members);

// Answers the page's questions about one run, on any threads.
class Viewer {
 public:
  explicit Viewer(const ShownRun& run);

  // The slow part, which the page does not wait for. At most once. Without a report, it makes
  // that on the view.
  void analyse(const Report* report);

  // As Site::Routes.
  HttpResponse route(std::string_view name, const Query& query) const;

 private:
  HttpResponse picture(const Query& query) const;
  HttpResponse details(const Query& query) const;
  HttpResponse search(const Query& query) const;
  HttpResponse count(const Query& query) const;
  HttpResponse marks(const Query& query) const;
  HttpResponse totals(const Query& query) const;
  HttpResponse live_peak(const Query& query) const;
  std::shared_ptr<const Search> search_for(std::string_view text) const;
  Time time_in(const Query& query, std::string_view key) const;
  Interval window_in(const Query& query) const;
  Grid grid_in(const Query& query) const;
  Place place_in(const Query& query, bool is_in_plot = false) const;
  Position position_in(const Query& query) const;

  const TraceView& view_;
  Scene scene_;
  const std::string outline_;
  const Inspector first_inspector_;

  // Every picture asks for it while the user searches.
  mutable std::mutex search_mutex_;
  mutable std::string searched_;
  mutable std::shared_ptr<const Search> search_;

  // Read only once is_analysed_ is set.
  std::optional<Inspector> inspector_;
  HttpResponse analysis_;
  std::atomic<bool> is_analysed_ = false;
};

}  // namespace warptrace

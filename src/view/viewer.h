#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "analysis/report.h"
#include "base/json_writer.h"
#include "http/server.h"
#include "view/details.h"

namespace warptrace {

HttpResponse json_response(const std::function<void(JsonWriter&)>& write_members);

// Answers the page's questions about one trace, on any threads.
class Viewer {
 public:
  // They come before its own, and give nothing for a name that they leave to it.
  using Routes = std::function<std::optional<HttpResponse>(std::string_view name, const Query&)>;

  Viewer(const TraceView& view, const std::string& title, Routes more = {});

  // The slow part, which the page does not wait for. At most once. Without a report, it makes
  // that on the view.
  void analyse(std::optional<Report> report);

  // Only who knows the token gets an answer: everything lies under this path.
  const std::string& root() const { return root_; }

  HttpResponse answer(const HttpRequest& request) const;
  // For a name under the root, to one who has shown the token. Throws Error.
  HttpResponse route(std::string_view name, const Query& query) const;
  static HttpResponse page_or_sign_of_life(std::string_view name);

 private:
  HttpResponse picture(const Query& query) const;
  HttpResponse details(const Query& query) const;
  HttpResponse search(const Query& query) const;
  HttpResponse marks(const Query& query) const;
  HttpResponse totals(const Query& query) const;
  Time time_in(const Query& query, std::string_view key) const;
  Grid grid_in(const Query& query) const;
  Place place_in(const Query& query) const;

  const std::string root_;
  const Routes more_;
  const TraceView& view_;
  Scene scene_;
  const std::string outline_;
  const Inspector first_inspector_;

  // Read only once is_analysed_ is set.
  std::optional<Inspector> inspector_;
  HttpResponse analysis_;
  std::atomic<bool> is_analysed_ = false;
};

}  // namespace warptrace

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "http/server.h"

namespace warptrace {

// Answers only who knows its token: everything lies under a random path.
class Site {
 public:
  // For a name under the root. It may throw Error.
  using Routes = std::function<HttpResponse(std::string_view name, const Query&)>;

  Site(std::string page, Routes routes);

  const std::string& root() const { return root_; }
  HttpResponse answer(const HttpRequest& request) const;

 private:
  std::string root_;
  std::string page_;
  Routes routes_;
};

}  // namespace warptrace

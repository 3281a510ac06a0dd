#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "http/query.h"

namespace warptrace {

struct HttpRequest {
  std::string host;
  std::string path;
  Query query;
};

struct HttpResponse {
  unsigned status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
};

// Answers GET requests on a few threads of its own, until it is destroyed.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Port 0 takes any that is free. Throws Error.
  HttpServer(const std::string& address, std::uint16_t port);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  std::uint16_t port() const;

  // Until then, those who connect wait. The handler may run on several threads at once.
  void start(Handler handler);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace

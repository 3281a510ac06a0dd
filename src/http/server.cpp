// The only file that sees Boost.Beast, which is slow to compile.
#include "http/server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <future>
#include <optional>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;
using Completion = std::function<void(error_code, std::size_t)>;

constexpr std::chrono::seconds kTimeout{60};
constexpr std::uint32_t kLongestHeader = 64 << 10;  // other local servers' cookies come along
constexpr int kThreads = 3;                         // a slow search leaves room for pictures

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Tcp::socket socket, const HttpServer::Handler& handler)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), handler_(handler) {
    error_code ignored;
    std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
  }

  void read() {
    auto& parser = parser_.emplace();
    parser.header_limit(kLongestHeader);
    timer_.expires_after(kTimeout);
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) std::ignore = self->socket_.close(error);
    });
    http::async_read(socket_, buffer_, parser,
                     Completion([self = shared_from_this()](error_code error, std::size_t) {
                       if (error != http::error::end_of_stream) self->respond(!error);
                     }));
  }

 private:
  HttpResponse answer(const http::request<http::empty_body>& request) const {
    if (request.method() != http::verb::get) return {.status = 405, .body = "Only GET works.\n"};
    const std::string target(request.target());
    const std::size_t mark = std::min(target.find('?'), target.size());
    try {
      return handler_({std::string(request[http::field::host]), target.substr(0, mark),
                       Query(target.substr(std::min(mark + 1, target.size())))});
    } catch (const std::exception& error) {
      return {.status = 500, .body = concat(error.what(), "\n")};
    }
  }

  void respond(bool is_understood) {
    const bool goes_on = is_understood && parser_ && parser_->get().keep_alive();
    HttpResponse content = is_understood && parser_
                               ? answer(parser_->get())
                               : HttpResponse{.status = 400, .body = "That is no plain request.\n"};
    response_ = {};
    response_.result(content.status);
    response_.set(http::field::content_type, content.type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.keep_alive(goes_on);
    response_.body() = std::move(content.body);
    response_.prepare_payload();
    http::async_write(
        socket_, response_,
        Completion([self = shared_from_this(), goes_on](error_code error, std::size_t) {
          if (!error && goes_on) self->read();
        }));
  }

  Tcp::socket socket_;
  asio::steady_timer timer_;
  const HttpServer::Handler& handler_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::string_body> response_;
};

}  // namespace

struct HttpServer::State {
  Handler handler;
  asio::io_context context;
  Tcp::acceptor acceptor{context};
  std::vector<std::future<void>> ends;  // of the threads

  void accept() {
    const asio::any_io_executor strand = asio::make_strand(context);
    acceptor.async_accept(strand, [this, strand](error_code error, Tcp::socket socket) {
      if (error) {  // such as too many open files, which passes
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
      } else {
        asio::post(strand, [connection = std::make_shared<Connection>(std::move(socket), handler)] {
          connection->read();
        });
      }
      accept();
    });
  }
};

HttpServer::HttpServer(const std::string& address, std::uint16_t port)
    : state_(std::make_unique<State>()) {
  try {
    state_->acceptor = Tcp::acceptor(state_->context, {asio::ip::make_address(address), port});
    keep_from_children(state_->acceptor.native_handle());
  } catch (const boost::system::system_error& error) {
    const bool is_about_port =
        error.code() == asio::error::address_in_use || error.code() == asio::error::access_denied;
    throw Error(concat("cannot listen on ", address, ":", port, ": ", error.code().message()),
                is_about_port ? "Choose another port." : "Give a numeric address of this machine.");
  }
}

HttpServer::~HttpServer() {
  state_->context.stop();
  for (const std::future<void>& end : state_->ends) end.wait();
}

std::uint16_t HttpServer::port() const { return state_->acceptor.local_endpoint().port(); }

void HttpServer::start(Handler handler) {
  state_->handler = std::move(handler);
  state_->accept();
  for (int thread = 0; thread < kThreads; ++thread) {
    std::promise<void> end;
    state_->ends.push_back(end.get_future());
    start_background_thread("http",
                            [this, end = std::make_shared<std::promise<void>>(std::move(end))] {
                              state_->context.run();
                              end->set_value();
                            });
  }
}

}  // namespace warptrace

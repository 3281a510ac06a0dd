#include "view/site.h"

#include <random>

#include "base/error.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::string random_token() {
  std::random_device random;
  std::string token;
  while (token.size() < 32) token += "0123456789abcdef"[random() % 16];
  return token;
}

// Takes as long wherever they differ, so that the token cannot be guessed bit by bit.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (std::size_t at = 0; at < secret.size(); ++at) difference |= text[at] ^ secret[at];
  return difference == 0;
}

// Any port will do, since a forwarded one may differ from ours.
bool is_loopback(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && parse_number<std::uint16_t>(host.substr(colon + 1)))
    host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace

Site::Site(std::string page, Routes routes)
    : root_(concat("/", random_token(), "/")), page_(std::move(page)), routes_(std::move(routes)) {}

HttpResponse Site::answer(const HttpRequest& request) const {
  if (!is_loopback(request.host)) return {.status = 403, .body = "Open it as localhost.\n"};
  if (!starts_with_secret(request.path, root_))
    return {.status = 403, .body = "Open the whole address that warptrace view printed.\n"};
  const std::string_view name = std::string_view(request.path).substr(root_.size());
  // Each part of a large recording has the page at a path of its own.
  if (name.empty() || (name.starts_with("part/") && name.ends_with('/')))
    return {.type = "text/html; charset=utf-8", .body = page_};
  if (name == "alive" || name.ends_with("/alive")) return {};
  try {
    return routes_(name, request.query);
  } catch (const Error& error) {
    return {.status = 400, .body = concat(error.what(), "\n")};
  }
}

}  // namespace warptrace

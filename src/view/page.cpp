#include "view/page.h"

#include <zlib.h>

#include <boost/beast/core/detail/base64.hpp>

#include "base/text.h"

namespace warptrace {

// Built from web/.
std::string_view page_script();
std::string_view page_style();

std::string embed(const std::string& bytes) {
  const auto length = static_cast<uLong>(bytes.size());
  uLongf size = compressBound(length);
  std::vector<Bytef> packed(size);
  if (compress(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), length) != Z_OK)
    throw std::bad_alloc();
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(size), '\0');
  base64::encode(text.data(), packed.data(), size);
  return text;
}

// What says that the page did not start comes first, so that it is there wherever a file is cut.
std::string viewer_page(const PageContent& content) {
  std::string page = concat(
      R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src 'self'; )"
      R"(script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>warptrace</title>
<body>
<div id="fallback"><p><b>The timeline cannot be shown.</b> Either JavaScript is off, or this page )"
      "has been cut short: then fetch it again, or write it anew.</p>\n<pre>",
      replace_all(replace_all(content.plain_text, "&", "&amp;"), "<", "&lt;"),
      "</pre></div>\n<style>", page_style(), "</style>\n<script>", page_script(), "</script>\n");
  const auto add_data = [&page](std::string_view name, std::string_view data) {
    page += concat(R"(<script class=")", name, R"(" type="text/plain">)", data, "</script>\n");
  };
  if (!content.comparison.empty()) add_data("comparison", content.comparison);
  for (const std::string& run : content.runs) add_data("run", run);
  add_data("end", "");
  return page + "</html>\n";
}

}  // namespace warptrace

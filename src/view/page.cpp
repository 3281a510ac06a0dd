#include "view/page.h"

#include "base/text.h"

namespace warptrace {

// Built from web/.
std::string_view page_script();
std::string_view page_style();

std::string viewer_page(std::string_view data, std::string_view plain_text) {
  const std::string escaped =
      replace_all(replace_all(std::string(plain_text), "&", "&amp;"), "<", "&lt;");
  return concat(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src 'self'; )"
                R"(script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>warptrace</title>
<style>)",
                page_style(), "</style>\n<body>\n<noscript><pre>", escaped,
                "\nThe timeline needs JavaScript.</pre></noscript>\n"
                R"(<script id="data" type="text/plain">)",
                data, "</script>\n<script>", page_script(), "</script>\n</html>\n");
}

}  // namespace warptrace

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// The data are from embed().
struct PageContent {
  std::vector<std::string> runs;  // without any, the page asks the server that it came from
  std::string comparison;         // if it shows two runs
  std::string plain_text;         // for where scripts do not run, or the file is cut short
};

// Compressed, and as text that is safe anywhere in a page.
std::string embed(const std::string& bytes);

// The page, with its script and style.
std::string viewer_page(const PageContent& content);

}  // namespace warptrace

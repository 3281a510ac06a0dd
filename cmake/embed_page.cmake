# Turns esbuild's output in page/ into a C++ source.
file(READ page/main.js script)
file(READ page/style.css style)
file(WRITE page_assets.cpp "#include <string_view>
namespace warptrace {
std::string_view page_script() { return R\"embedded(${script})embedded\"; }
std::string_view page_style() { return R\"embedded(${style})embedded\"; }
}
")

find_package(ZLIB REQUIRED)
find_program(ESBUILD esbuild REQUIRED)

warptrace_library(wt_view USES wt_http wt_loader wt_report ZLIB::ZLIB)
find_path(PROTOZERO_INCLUDE_DIR protozero/varint.hpp REQUIRED)
target_include_directories(wt_view SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(
  OUTPUT page_assets.cpp
  COMMAND ${ESBUILD} ${web}/src/main.ts ${web}/src/style.css --bundle --minify --target=es2022
          --log-level=warning --outdir=page
  COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  DEPENDS ${web_sources} ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  COMMENT "Bundling the viewer's page")
target_sources(wt_view PRIVATE page_assets.cpp)

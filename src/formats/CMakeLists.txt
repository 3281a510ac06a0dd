find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

warptrace_library(wt_formats USES wt_trace SQLite::SQLite3 ZLIB::ZLIB Threads::Threads)
target_include_directories(wt_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

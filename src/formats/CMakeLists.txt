find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

warptrace_library(wt_formats USES wt_process wt_trace SQLite::SQLite3 ZLIB::ZLIB Threads::Threads)

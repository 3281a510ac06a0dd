find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

warptrace_library(wt_export USES wt_columns wt_formats)
target_include_directories(wt_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

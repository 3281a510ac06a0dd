warptrace_library(wt_trace USES wt_base zstd xxhash)
warptrace_embed_tables(wt_trace stacks warptrace)
# Its loops over whole columns are vectorised only at this level.
if(NOT WARPTRACE_SANITIZE)
  set_source_files_properties(column_codec.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()

warptrace_library(wt_symbols USES wt_process xxhash)

# libbacktrace reads the program's debug information. It comes with GCC, in whose folder another
# compiler has to look for it.
if(NOT WIN32)
  file(GLOB gcc_folders /usr/lib/gcc*/${CMAKE_SYSTEM_PROCESSOR}-*linux*/*)
  find_library(BACKTRACE_LIBRARY libbacktrace.a HINTS ${gcc_folders} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  find_file(BACKTRACE_HEADER backtrace.h HINTS ${gcc_folders} PATH_SUFFIXES include
            NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  # Not its folder, which holds one compiler's own headers.
  set_source_files_properties(native/linux/module_symbols.cpp PROPERTIES
    COMPILE_DEFINITIONS WARPTRACE_BACKTRACE_HEADER="${BACKTRACE_HEADER}")
  target_link_libraries(wt_symbols INTERFACE ${BACKTRACE_LIBRARY})
endif()

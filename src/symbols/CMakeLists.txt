warptrace_library(wt_symbols USES wt_base)

# GCC's libbacktrace reads the program's debug information. Without it a frame has no file or line.
if(NOT WIN32)
  file(GLOB gcc_folders /usr/lib/gcc/${CMAKE_SYSTEM_PROCESSOR}-*linux*/*)
  find_library(BACKTRACE_LIBRARY libbacktrace.a HINTS ${gcc_folders} NO_CMAKE_FIND_ROOT_PATH)
  find_file(BACKTRACE_HEADER backtrace.h HINTS ${gcc_folders} PATH_SUFFIXES include
            NO_CMAKE_FIND_ROOT_PATH)
  if(BACKTRACE_LIBRARY AND BACKTRACE_HEADER)
    # Not its folder, which holds one compiler's own headers.
    set_source_files_properties(linux/host_stack.cpp PROPERTIES
      COMPILE_DEFINITIONS WARPTRACE_BACKTRACE_HEADER="${BACKTRACE_HEADER}")
    target_link_libraries(wt_symbols INTERFACE ${BACKTRACE_LIBRARY})
  endif()
endif()

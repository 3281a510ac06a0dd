warptrace_library(wt_collector USES wt_nvidia wt_symbols wt_trace EXCLUDE entry.cpp)
# Its callbacks run between the program's launches, from cold caches, where each call costs.
if(WARPTRACE_COLLECTOR_UNITY)
  set_target_properties(wt_collector PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(wt_collector PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
                         $<$<PLATFORM_ID:Linux>:-fno-plt>)
endif()

add_library(warptrace-collector MODULE entry.cpp)
target_link_libraries(warptrace-collector PRIVATE wt_collector)
warptrace_part(warptrace-collector)
if(WIN32)
  set_target_properties(warptrace-collector PROPERTIES PREFIX "")
  target_link_options(warptrace-collector PRIVATE LINKER:--entry=warptrace_dll_entry)
else()
  # Nothing of ours may stand in for the program's own zstd or C++ runtime, and our thread must
  # outlive any dlclose.
  target_link_options(warptrace-collector PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,now)
  if(NOT WARPTRACE_SANITIZE)
    target_link_options(warptrace-collector PRIVATE LINKER:-z,defs)
  endif()
endif()

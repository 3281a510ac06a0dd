warptrace_library(wt_target USES wt_analysis wt_nvidia wt_protocol wt_symbols EXCLUDE agent_main.cpp)
set_source_files_properties(installation.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPTRACE_VERSION="${PROJECT_VERSION}")

add_executable(warptrace-agent agent_main.cpp)
target_link_libraries(warptrace-agent PRIVATE wt_target)
warptrace_part(warptrace-agent)
add_custom_target(parts DEPENDS warptrace-agent warptrace-collector)

warptrace_library(wt_cli USES wt_debug wt_export wt_loader wt_local wt_monitor wt_setup wt_view cli11
                  EXCLUDE main.cpp)

add_executable(warptrace main.cpp)
target_link_libraries(warptrace PRIVATE wt_cli)
add_dependencies(warptrace warptrace-agent warptrace-collector warptrace-library)
if(WARPTRACE_SELF_CONTAINED)
  warptrace_shipped(warptrace)
endif()
install(TARGETS warptrace DESTINATION bin)

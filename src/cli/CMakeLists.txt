warptrace_library(wt_cli USES wt_view wt_formats wt_target wt_setup wt_remote wt_debug cli11 EXCLUDE main.cpp)

add_executable(warptrace main.cpp)
target_link_libraries(warptrace PRIVATE wt_cli)
add_dependencies(warptrace warptrace-agent warptrace-collector)
install(TARGETS warptrace DESTINATION bin)

find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)

warptrace_library(wt_http USES wt_base "$<$<BOOL:${WIN32}>:ws2_32;mswsock>")
target_include_directories(wt_http SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})

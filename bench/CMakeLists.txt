add_executable(make-trace EXCLUDE_FROM_ALL make_trace.cpp)
target_link_libraries(make-trace PRIVATE wt_trace)

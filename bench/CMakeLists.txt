add_executable(make-trace EXCLUDE_FROM_ALL make_trace.cpp)
target_link_libraries(make-trace PRIVATE wt_trace)

add_executable(make-scaling-trace EXCLUDE_FROM_ALL make_scaling_trace.cpp)
target_link_libraries(make-scaling-trace PRIVATE wt_trace)

add_executable(make-trace EXCLUDE_FROM_ALL make_trace.cpp)
target_link_libraries(make-trace PRIVATE wt_trace)

add_executable(make-scaling-trace EXCLUDE_FROM_ALL make_scaling_trace.cpp)
target_link_libraries(make-scaling-trace PRIVATE wt_trace)

add_executable(make-job EXCLUDE_FROM_ALL make_job.cpp)
target_include_directories(make-job PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(make-job PRIVATE wt_trace)

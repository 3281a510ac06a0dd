# Each library has a folder of its own, so that a test can pick which ones "are installed".
function(standin_library target folder name version)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE wt_base)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/standin/${folder})
endfunction()

standin_library(standin-cuda driver cuda 1 cuda.cpp)
standin_library(standin-nvml driver nvidia-ml 1 nvml.cpp)

# The second number is what cuptiGetVersion says in 12.2 and in 13.0 Update 1.
foreach(pair 12:20 13:130001)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 major)
  list(GET pair 1 api)
  standin_library(standin-cupti${major} cupti${major} cupti ${major} cupti.cpp activity.cpp)
  target_compile_definitions(standin-cupti${major} PRIVATE STANDIN_CUPTI_VERSION=${api}U)
  target_link_libraries(standin-cupti${major} PRIVATE standin-cuda)
endforeach()

add_executable(standin-app app.cpp)
target_link_libraries(standin-app PRIVATE wt_nvidia)
set_target_properties(standin-app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/standin)

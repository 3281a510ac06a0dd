set(standins ${CMAKE_BINARY_DIR}/standin)

# Each library has a folder of its own, so that a test can pick which ones "are installed".
function(standin_library target folder name version dll)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE wt_base)
  if(WIN32)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${dll} PREFIX ""
                          RUNTIME_OUTPUT_DIRECTORY ${standins}/${folder})
  else()
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                          LIBRARY_OUTPUT_DIRECTORY ${standins}/${folder})
  endif()
endfunction()

function(standin_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE wt_nvidia wt_process)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${standins})
endfunction()

standin_library(standin-cuda driver cuda 1 nvcuda cuda.cpp)
standin_library(standin-nvml driver nvidia-ml 1 nvml nvml.cpp)

# `api` is what cuptiGetVersion says.
function(standin_cupti major api dll)
  standin_library(standin-cupti${major} cupti${major} cupti ${major} ${dll} cupti.cpp activity.cpp pm_sampling.cpp)
  target_compile_definitions(standin-cupti${major} PRIVATE STANDIN_CUPTI_VERSION=${api}U)
  target_link_libraries(standin-cupti${major} PRIVATE standin-cuda)
endfunction()

standin_cupti(13 130001 cupti64_2025.3.1)  # 13.0 Update 1
standin_library(standin-nvperf-host cupti13 nvperf_host 1 nvperf_host nvperf.cpp)
standin_library(standin-nvperf-target cupti13 nvperf_target 1 nvperf_target nvperf.cpp)
if(WIN32)
  standin_program(standin-app app.cpp windows/steps.cpp)
  standin_program(standin-login-shell windows/login_shell.cpp)
  standin_program(standin-wsl windows/wsl.cpp)
  target_link_libraries(standin-wsl PRIVATE ws2_32)
else()
  standin_cupti(12 20 cupti64_2023.2.0)  # 12.2
  standin_program(standin-app app.cpp linux/steps.cpp)
  foreach(name c10 c10_cuda)
    add_library(standin-${name} SHARED linux/${name}.cpp)
    target_include_directories(standin-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    set_target_properties(standin-${name} PROPERTIES OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${standins}/torch)
  endforeach()
  target_link_libraries(standin-c10_cuda PRIVATE standin-c10 standin-cuda)
  add_custom_target(recorded-side DEPENDS warptrace-collector standin-app standin-cupti13 standin-nvml
                    standin-c10_cuda)
endif()

find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_subdirectory(standin)

# Test code gains nothing from the optimiser, and compiles three times faster without it.
file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(warptrace-tests support/main.cpp ${unit_tests})
target_compile_options(warptrace-tests PRIVATE -O0)
target_compile_definitions(warptrace-tests PRIVATE WARPTRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(warptrace-tests SYSTEM PRIVATE ${RAPIDCHECK_INCLUDE_DIR})
target_link_libraries(warptrace-tests PRIVATE wt_cli wt_collector GTest::gmock ${RAPIDCHECK_LIBRARY})

add_dependencies(warptrace-tests standin-cupti13)

# Compiling is the test. Point CUPTI_INCLUDE_DIR at another version's headers to check those.
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${CUDA_INCLUDE_DIR} ${CUDA_INCLUDE_DIR}/../extras/CUPTI/include)
find_path(NVML_INCLUDE_DIR nvml.h HINTS ${CUDA_INCLUDE_DIR})
if(NVML_INCLUDE_DIR)
  add_library(nvml-abi-check OBJECT nvidia/nvml_abi_check.cpp)
  target_link_libraries(nvml-abi-check PRIVATE wt_nvidia)
  target_include_directories(nvml-abi-check SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
endif()
if(CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR)
  add_library(abi-check OBJECT nvidia/abi_check.cpp)
  target_link_libraries(abi-check PRIVATE wt_nvidia)
  target_include_directories(abi-check SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
else()
  add_custom_target(abi-check ALL
    ${CMAKE_COMMAND} -E echo "skipped: the ABI check needs the CUDA and CUPTI headers")
endif()

# The programs whose threads are dumped. A sanitizer would add frames and threads of its own.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(stuck-library SHARED stuck_library.cpp)
target_compile_options(stuck-library PRIVATE -O2 -fomit-frame-pointer)
target_link_options(stuck-library PRIVATE -s)

function(stuck_program build)
  add_executable(stuck-${build} stuck_program.cpp)
  target_compile_options(stuck-${build} PRIVATE -g ${ARGN})
  target_link_libraries(stuck-${build} PRIVATE stuck-library Threads::Threads)
  set_target_properties(stuck-${build} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(warptrace-tests stuck-${build})
endfunction()

stuck_program(unoptimised -O0)
stuck_program(optimised -O2 -fomit-frame-pointer)
stuck_program(frame_pointers -O2 -fno-omit-frame-pointer)
target_link_options(stuck-frame_pointers PRIVATE -no-pie)
target_compile_definitions(warptrace-tests PRIVATE WARPTRACE_STUCK_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")

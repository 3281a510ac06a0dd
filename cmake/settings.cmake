set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT WIN32)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
endif()

# The build tree is laid out like an installation, so the program finds its parts the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(WARPTRACE_PARTS_DIRECTORY ${CMAKE_BINARY_DIR}/lib/warptrace)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wnon-virtual-dtor
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 sees overlaps in std::string concatenation that are not there (its bug 105329).
  add_compile_options(-Wno-restrict)
endif()
add_link_options(LINKER:--gc-sections)
if(WARPTRACE_WERROR)
  add_compile_options(-Werror)
endif()
if(WARPTRACE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(WARPTRACE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-sign-conversion -Wno-deprecated-declarations)
endif()

# A static library from the sources in the current folder of src/. USES is the whole list of what
# it may depend on.
function(warptrace_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "(^|/)linux/")
  else()
    list(FILTER sources EXCLUDE REGEX "(^|/)windows/")
  endif()
  if(arg_EXCLUDE)
    list(REMOVE_ITEM sources ${arg_EXCLUDE})
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()

# For what runs on target machines, which may have nothing but a C library.
function(warptrace_part name)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPTRACE_PARTS_DIRECTORY}
                                           LIBRARY_OUTPUT_DIRECTORY ${WARPTRACE_PARTS_DIRECTORY})
  if(WIN32)
    target_link_options(${name} PRIVATE -static)
  elseif(NOT WARPTRACE_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  install(TARGETS ${name} DESTINATION lib/warptrace)
endfunction()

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
  if(WARPTRACE_PRECOMPILE)
    list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1)
  endif()
endif()

# The build tree is laid out like an installation, so the program finds its parts the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(WARPTRACE_PARTS_DIRECTORY ${CMAKE_BINARY_DIR}/lib/warptrace)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wnon-virtual-dtor
                    -Wno-missing-field-initializers
                    "$<$<NOT:$<BOOL:${WIN32}>>:-ffunction-sections;-fdata-sections>"
                    -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 sees overlaps in std::string concatenation that are not there (its bug 105329).
  add_compile_options(-Wno-restrict)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # As on x86-64, so that a trace gives the same report on both.
  add_compile_options(-fsigned-char -ffp-contract=off)
  # Grace's kernels have 64 KiB pages.
  add_link_options(LINKER:-z,max-page-size=65536,-z,common-page-size=65536)
endif()
if(WIN32)
  add_compile_options(-Wa,-mbig-obj)  # templates make more sections than plain COFF holds
  add_link_options(-static -s)
  # With mingw-w64, the destructor of a thread_local runs after its storage is freed. This makes
  # one fail to link; give the object an owner instead.
  add_link_options(LINKER:--wrap=__cxa_thread_atexit)
else()
  add_link_options(LINKER:--gc-sections)
endif()
if(WARPTRACE_SELF_CONTAINED)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()
# Archives that only name their objects are written much faster.
set(CMAKE_CXX_ARCHIVE_CREATE "<CMAKE_AR> qcsT <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
if(WARPTRACE_WERROR)
  add_compile_options(-Werror)
endif()
if(WARPTRACE_SANITIZE)
  add_compile_options(-fsanitize=${WARPTRACE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WARPTRACE_SANITIZE})
endif()
if(WARPTRACE_SANITIZE OR WARPTRACE_ASSERTIONS)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(WARPTRACE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-sign-conversion -Wno-deprecated-declarations)
endif()

# The libraries that are declared after this share one set of precompiled headers.
macro(warptrace_precompile name)
  if(WARPTRACE_PRECOMPILE)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE Threads::Threads)
    target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <charconv> <chrono>
      <cmath> <condition_variable> <functional> <future> <map> <memory> <mutex> <optional> <set>
      <span> <string> <unordered_map> <variant> <vector> ${ARGN})
    set(WARPTRACE_PRECOMPILED ${name})
  endif()
endmacro()

# Each target that is declared after this compiles as one file, so that the templates that its
# sources share are instantiated once. No two sources of a library may then use one private name.
macro(warptrace_unity)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  unset(WARPTRACE_PRECOMPILED)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endmacro()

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
  if(WARPTRACE_PRECOMPILED)
    target_precompile_headers(${name} REUSE_FROM ${WARPTRACE_PRECOMPILED})
  endif()
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()

# Compiles each NAME.csv of a folder in data/ into a library, as `std::string_view NAME_csv()`.
function(warptrace_embed_tables library folder namespace)
  file(GLOB tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/${folder}/*.csv)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
  set(functions "")
  foreach(table ${tables})
    cmake_path(GET table STEM name)
    file(READ ${table} text)
    string(APPEND functions "std::string_view ${name}_csv() { return R\"csv(${text})csv\"; }\n")
  endforeach()
  file(CONFIGURE OUTPUT table_files.cpp @ONLY CONTENT "#include <string_view>
namespace @namespace@ {
@functions@}
")
  target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/table_files.cpp)
endfunction()

# For what must load anywhere: on a machine with nothing but a C library, or in another's process.
function(warptrace_shipped name)
  if(NOT WIN32 AND NOT WARPTRACE_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  if(WARPTRACE_SELF_CONTAINED)
    target_link_options(${name} PRIVATE -s)
  endif()
endfunction()

# For what runs on target machines.
function(warptrace_part name)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPTRACE_PARTS_DIRECTORY}
                                           LIBRARY_OUTPUT_DIRECTORY ${WARPTRACE_PARTS_DIRECTORY})
  warptrace_shipped(${name})
  install(TARGETS ${name} DESTINATION lib/warptrace)
endfunction()

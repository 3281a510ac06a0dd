warptrace_library(wt_library USES wt_export wt_view EXCLUDE entry.cpp)

# The build tree has the whole Python package, so PYTHONPATH=build/python imports it.
set(package ${CMAKE_BINARY_DIR}/python/warptrace)
add_library(warptrace-library MODULE entry.cpp)
target_link_libraries(warptrace-library PRIVATE wt_library)
target_compile_definitions(warptrace-library PRIVATE WARPTRACE_VERSION="${PROJECT_VERSION}")
set_target_properties(warptrace-library PROPERTIES PREFIX lib OUTPUT_NAME warptrace
                                                   LIBRARY_OUTPUT_DIRECTORY ${package})
warptrace_shipped(warptrace-library)
if(NOT WIN32)
  # The interpreter's process may well have other copies of zstd, SQLite and the C++ runtime.
  target_link_options(warptrace-library PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

file(GLOB python_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/warptrace/*.py)
file(MAKE_DIRECTORY ${package})
foreach(source ${python_sources})
  cmake_path(GET source FILENAME name)
  configure_file(${source} ${package}/${name} COPYONLY)
endforeach()

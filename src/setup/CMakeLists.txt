warptrace_library(wt_setup USES wt_nvidia wt_protocol)

file(GLOB tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/compat/*.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tables})
set(functions "")
foreach(table ${tables})
  cmake_path(GET table STEM name)
  file(READ ${table} text)
  string(APPEND functions "std::string_view ${name}_csv() { return R\"csv(${text})csv\"; }\n")
endforeach()
file(CONFIGURE OUTPUT table_files.cpp @ONLY CONTENT "#include \"setup/table_files.h\"
namespace warptrace::setup {
@functions@}
")
target_sources(wt_setup PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/table_files.cpp)

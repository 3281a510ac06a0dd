# What `cmake --install` and CPack put beside the programs.
set(docs share/doc/warptrace)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION ${docs})
install(DIRECTORY docs DESTINATION ${docs})
install(DIRECTORY data/monitoring examples DESTINATION share/warptrace)

# What the pages link to, placed as in a checkout. A zip holds no symbolic links.
install(FILES data/compat/README.md DESTINATION ${docs}/data/compat)
install(DIRECTORY data/analysis DESTINATION ${docs}/data)
if(WIN32)
  install(DIRECTORY examples DESTINATION ${docs})
else()
  install(CODE "file(CREATE_LINK ../../warptrace/examples
                     \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${docs}/examples\" SYMBOLIC)")
endif()

set(WARPTRACE_LICENCES "" CACHE PATH "A folder with the licences of what is linked in")
if(WARPTRACE_LICENCES)
  install(DIRECTORY ${WARPTRACE_LICENCES}/ DESTINATION ${docs}/licences)
endif()

# The agents and collectors for other platforms, if they have been put there.
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} own_platform)
set(other_platforms linux-x86_64 linux-aarch64 windows-x86_64)
list(REMOVE_ITEM other_platforms ${own_platform})
list(TRANSFORM other_platforms PREPEND ${WARPTRACE_PARTS_DIRECTORY}/ OUTPUT_VARIABLE other_parts)
install(DIRECTORY ${other_parts} DESTINATION lib/warptrace USE_SOURCE_PERMISSIONS OPTIONAL)

# Installs what warptrace prints for the arguments.
function(install_output destination name)
  set(file ${CMAKE_BINARY_DIR}/share/${name})
  install(CODE "
    file(MAKE_DIRECTORY \"${CMAKE_BINARY_DIR}/share\")
    execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} \"$<TARGET_FILE:warptrace>\" ${ARGN}
                    OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${destination})
endfunction()

if(NOT WIN32)
  install_output(share/man/man1 warptrace.1 --manual)
  install_output(share/bash-completion/completions warptrace --completion bash)
  install_output(share/zsh/vendor-completions _warptrace --completion zsh)
  install_output(share/fish/vendor_completions.d warptrace.fish --completion fish)
endif()

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "See what your GPU is doing, and why")
set(CPACK_PACKAGE_CONTACT "The warptrace project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It records any CUDA program without a rebuild or root, here or over SSH,
and says where time was lost and what a fix would save.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
if(WARPTRACE_SELF_CONTAINED)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.17)")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
set(CPACK_SYSTEM_NAME ${own_platform})
if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ DEB)
endif()
include(CPack)

# What scikit-build-core puts into a wheel, beside python/warptrace. The program itself goes on PATH,
# with no Python in between that would change the signals and variables of what it records.
set(only_in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
set(parts ${SKBUILD_DATA_DIR}/libexec/warptrace)
install(TARGETS warptrace DESTINATION ${SKBUILD_SCRIPTS_DIR} ${only_in_wheel})
install(TARGETS warptrace-library DESTINATION warptrace ${only_in_wheel})
install(TARGETS warptrace-agent warptrace-collector DESTINATION ${parts} ${only_in_wheel})
install(DIRECTORY ${other_parts} DESTINATION ${parts} USE_SOURCE_PERMISSIONS OPTIONAL ${only_in_wheel})
if(WARPTRACE_LICENCES)
  install(DIRECTORY ${WARPTRACE_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/linked
          ${only_in_wheel})
endif()

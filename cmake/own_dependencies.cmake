# For toolchain files: libraries come only from the folder that scripts/dependencies.sh has filled,
# which lies beside the build folder.
set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}-deps)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_PREFIX_PATH /)

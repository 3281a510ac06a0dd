# Builds for any x86-64 Linux since CentOS 7, with the toolchain from conda-forge in the folder that
# the variable WARPTRACE_TOOLCHAIN names. scripts/dist.sh sets it up.
set(CMAKE_CXX_COMPILER $ENV{WARPTRACE_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_EXE_LINKER_FLAGS_INIT -specs=$ENV{WARPTRACE_TOOLCHAIN}/no-rpath.specs)
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${CMAKE_EXE_LINKER_FLAGS_INIT})
set(CMAKE_SKIP_RPATH ON)
include(${CMAKE_CURRENT_LIST_DIR}/own_dependencies.cmake)

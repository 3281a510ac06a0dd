# Cross-compiles for 64-bit Windows.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_CXX_FLAGS_INIT -D_WIN32_WINNT=0x0A00)
# GNU ld takes half a minute over warptrace.exe, and LLD a second. This GCC ignores -fuse-ld.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fno-use-linker-plugin -specs=${CMAKE_CURRENT_LIST_DIR}/lld.specs")
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/own_dependencies.cmake)

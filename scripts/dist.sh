#!/usr/bin/env bash
# Builds the wheels, the archives and the Debian packages into dist/. Run it as ./dev dist.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

need_packages "${BUILD_PACKAGES[@]}" "${WINDOWS_PACKAGES[@]}" "${ARM_PACKAGES[@]}" pci.ids
wheel_tools=$(need_wheel_tools)

declare -A PLATFORMS=([dist-linux]=linux-x86_64 [dist-arm]=linux-aarch64 [dist-windows]=windows-x86_64)
declare -A WHEEL_TAGS=([dist-linux]=manylinux_2_17_x86_64 [dist-arm]=manylinux_2_17_aarch64
  [dist-windows]=win_amd64)

# prepare_linux PRESET CPU CONDA_PLATFORM
prepare_linux() {
  local toolchain triplet=$2-conda-linux-gnu
  toolchain=$(need_old_glibc_toolchain "$3")
  # Without this, the toolchain's own folder would be built into every program as its rpath.
  sed 's/%{!static:-rpath [^}]*}//' "$toolchain/lib/gcc/$triplet"/*/specs >"$toolchain/no-rpath.specs"
  ln -sfn "$toolchain" "build/$1-toolchain"
  scripts/dependencies.sh "build/$1-deps" "$toolchain/bin/$triplet"-{gcc,ar}
}

# Debian's own builds. The system's apt settings stay as they are.
add_test_libraries_for_arm() {
  local deps=$PWD/build/dist-arm-deps tools=$PWD/build/dist-arm-toolchain/bin/aarch64-conda-linux-gnu
  [[ ! -e $deps/lib/librapidcheck.a ]] || return 0
  mkdir -p "$deps/apt/partial"
  local for_arm=(-oAPT::Architecture{,s}"=arm64" -oDir::{State::Lists,Cache}"=$deps/apt")
  apt-get -qq "${for_arm[@]}" update
  unpack_packages "$deps/unpacked" lib{gtest,gmock,rapidcheck}-dev "${for_arm[@]}"
  cp -r "$deps"/unpacked/usr/include "$deps"
  # They ask for this hint of glibc 2.32, and 0 is always safe.
  echo 'char __libc_single_threaded;' | "$tools-gcc" -fPIC -c -x c -o "$deps/unpacked/hint.o" -
  "$tools-ar" r "$deps"/unpacked/usr/lib/aarch64-linux-gnu/librapidcheck.a "$deps/unpacked/hint.o"
  cp "$deps"/unpacked/usr/lib/aarch64-linux-gnu/*.a "$deps/lib"
}

# By the back end that pip uses, in the folder where all is compiled already.
build_wheel() {
  _PYTHON_HOST_PLATFORM=${WHEEL_TAGS[$1]} quietly "$wheel_tools/bin/python" -m build --wheel \
    --no-isolation --outdir dist -Cbuild-dir="build/$1" -Cinstall.strip=false
}

# Of all that is linked in, on any platform: each package holds the others' agents too.
collect_licences() {
  local folder=build/licences entry
  rm -rf "$folder" && mkdir -p "$folder"
  for entry in zstd:libzstd-dev zlib:zlib1g-dev sqlite:libsqlite3-dev xxhash:libxxhash-dev \
    cli11:libcli11-dev protozero:libprotozero-dev mingw-w64:mingw-w64-common pci-ids:pci.ids \
    "boost:$(dpkg-query -S /usr/include/boost/beast.hpp | cut -d: -f1)" \
    "gcc-runtime-and-libbacktrace:gcc-$(g++ -dumpversion)-base"; do
    cp "/usr/share/doc/${entry#*:}/copyright" "$folder/${entry%%:*}.txt"
  done
  # Debian's files only point to the long licences.
  grep -oh '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder"/*.txt | sort -u |
    while read -r entry; do [[ ! -f $entry ]] || cp "$entry" "$folder"; done
}

collect_licences
prepare_linux dist-linux x86_64 linux-64
prepare_linux dist-arm aarch64 linux-aarch64
add_test_libraries_for_arm
scripts/dependencies.sh build/dist-windows-deps x86_64-w64-mingw32-{gcc-posix,ar}
for preset in "${!PLATFORMS[@]}"; do
  quietly cmake --preset "$preset" -DWARPTRACE_LICENCES="$PWD/build/licences"
  cmake --build --preset "$preset"
  for other in "${!PLATFORMS[@]}"; do
    [[ $other == "$preset" ]] || share_parts "build/$preset" "${PLATFORMS[$preset]}" "build/$other"
  done
done

rm -rf dist
for preset in "${!PLATFORMS[@]}"; do
  rm -rf "build/$preset/packages"
  quietly cpack --config "build/$preset/CPackConfig.cmake" -B "build/$preset/packages"
  install -D -m 644 -t dist "build/$preset"/packages/warptrace*
  build_wheel "$preset"
done
(cd dist && sha256sum warptrace* | tee SHA256SUMS)

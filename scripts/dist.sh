#!/usr/bin/env bash
# Builds the archives and the Debian package into dist/. Run it as ./dev dist.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

need_packages "${BUILD_PACKAGES[@]}" "${WINDOWS_PACKAGES[@]}" pci.ids
WARPTRACE_TOOLCHAIN=$(need_old_glibc_toolchain)
export WARPTRACE_TOOLCHAIN
linux_tools=$WARPTRACE_TOOLCHAIN/bin/x86_64-conda-linux-gnu

# Without this, the toolchain's own folder would be built into every program as its rpath.
sed 's/%{!static:-rpath [^}]*}//' "$WARPTRACE_TOOLCHAIN"/lib/gcc/x86_64-conda-linux-gnu/*/specs \
  >"$WARPTRACE_TOOLCHAIN/no-rpath.specs"

# Of all that is linked in, on either system: each archive holds the other's agent too.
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
scripts/dependencies.sh build/dist-linux-deps "$linux_tools-gcc" "$linux_tools-ar"
scripts/dependencies.sh build/dist-windows-deps x86_64-w64-mingw32-{gcc-posix,ar}
for preset in dist-linux dist-windows; do
  cmake --preset "$preset" -DWARPTRACE_LICENCES="$PWD/build/licences" >/dev/null
  cmake --build --preset "$preset" --target warptrace
done
share_parts build/dist-windows windows-x86_64 build/dist-linux
share_parts build/dist-linux linux-x86_64 build/dist-windows

rm -rf dist
for preset in dist-linux dist-windows; do
  cpack --config "build/$preset/CPackConfig.cmake" -B "build/$preset/packages" >/dev/null
  install -D -m 644 -t dist "build/$preset"/packages/warptrace*
done
(cd dist && sha256sum warptrace* | tee SHA256SUMS)

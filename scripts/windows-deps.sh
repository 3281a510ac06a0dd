#!/usr/bin/env bash
# Prepares build/windows-deps for the mingw-w64 build. Debian has no Windows build of zstd, so it is
# compiled from Debian's source package, without changing the system's apt settings.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

need_packages g++-mingw-w64-x86-64-posix gcc-mingw-w64-x86-64-posix libxxhash-dev ccache xz-utils
prefix=$PWD/build/windows-deps
[[ ! -e $prefix/lib/libzstd.a ]] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,parts,zstd} "$prefix"/{include,lib}

# The distribution's own release, as sources.
# shellcheck disable=SC2016
apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT) $(ORIGIN)' 'Created-By: Packages' |
  awk '$2 !~ /-/ && $3 == "main" && ($4 == "Debian" || $4 == "Ubuntu") { print "deb-src", $1, $2, $3 }' |
  sort -u >"$work/sources.list"
keyrings=$(printf '%s\n' /usr/share/keyrings/{debian,ubuntu}-archive-keyring.gpg | xargs ls 2>/dev/null | paste -sd, || true)
sed -i "s|^deb-src|& [signed-by=$keyrings]|" "$work/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
(cd "$work" && "${apt[@]}" source --download-only libzstd >/dev/null)
tar -xf "$work"/libzstd_*.orig.tar.?z -C "$work/zstd" --strip-components=1

cd "$work/zstd/lib"
printf '%s\n' {common,compress,decompress}/*.c |
  xargs -P "$(nproc)" -n 1 ccache x86_64-w64-mingw32-gcc-posix -O2 -DZSTD_DISABLE_ASM -c
cp zstd.h zstd_errors.h /usr/include/xxhash.h "$prefix/include"
x86_64-w64-mingw32-ar rcs "$prefix/lib/libzstd.a" ./*.o

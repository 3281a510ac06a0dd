#!/usr/bin/env bash
# Builds the libraries that we link, from Debian's source packages, for a toolchain that Debian has
# no binaries for. The system's apt settings stay as they are.
#
#   dependencies.sh PREFIX C_COMPILER ARCHIVER [SQLITE_OPTIMISATION]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

prefix=$(realpath -m "$1")
compiler=$2
archiver=$3
sources=$PWD/build/sources
[[ ! -e $prefix/lib/libsqlite3.a ]] || exit 0

need_packages "${BUILD_PACKAGES[@]}" xz-utils make tcl
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# From the distribution's own release.
download_sources() {
  mkdir -p "$work"/{lists/partial,parts}
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT) $(ORIGIN)' 'Created-By: Packages' |
    awk '$2 !~ /-/ && $3 == "main" && ($4 == "Debian" || $4 == "Ubuntu") { print "deb-src", $1, $2, $3 }' |
    sort -u >"$work/sources.list"
  local keyrings
  keyrings=$(printf '%s\n' /usr/share/keyrings/{debian,ubuntu}-archive-keyring.gpg | xargs ls 2>/dev/null | paste -sd, || true)
  sed -i "s|^deb-src|& [signed-by=$keyrings]|" "$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" source --download-only "$@" >/dev/null)
}

# With Debian's patches, which hold its security fixes.
unpack_sources() {
  need_packages dpkg-dev
  download_sources libzstd zlib sqlite3
  rm -rf "$sources" && mkdir -p "$sources"
  for name in libzstd zlib sqlite3; do
    dpkg-source --no-check --no-copy -x "$work/${name}"_*.dsc "$sources/$name" >/dev/null
  done
  (cd "$sources/sqlite3" && ./configure --disable-tcl && make sqlite3.c) >"$work/log" 2>&1 ||
    { cat "$work/log" >&2 && return 1; }
}

# library NAME FLAGS SOURCE...
library() {
  mkdir -p "$work/$1"
  # shellcheck disable=SC2086
  (cd "$work/$1" && printf '%s\n' "${@:3}" |
    xargs -d '\n' -P "$(nproc)" -n 1 ccache "$compiler" -w -fPIC -ffunction-sections $2 -c)
  "$archiver" rcs "$prefix/lib/lib$1.a" "$work/$1"/*.o
}

[[ -e $sources/sqlite3/sqlite3.c ]] || unpack_sources
mkdir -p "$prefix"/{include,lib}
cp "$sources"/{libzstd/lib/zstd{,_errors}.h,zlib/z{lib,conf}.h,sqlite3/sqlite3.h} "$prefix/include"
ln -sfn /usr/include/{xxhash.h,boost,CLI,protozero} "$prefix/include"
library zstd "-O2 -DZSTD_DISABLE_ASM" "$sources"/libzstd/lib/{common,compress,decompress}/*.c
library z "-O2 -DHAVE_UNISTD_H" "$sources"/zlib/*.c
library sqlite3 "${4:--O2} -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_ENABLE_MATH_FUNCTIONS" "$sources/sqlite3/sqlite3.c"

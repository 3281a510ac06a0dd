#!/usr/bin/env bash
# Makes a release of the present commit: its packages, tested, in dist/, and a tag with its part of
# the changelog. It uploads and pushes nothing. Run it as ./dev release.
set -euo pipefail
cd "$(dirname "$0")/.."

refuse() {
  echo "$1" >&2
  exit 1
}

version=$(sed -n 's/^project(warptrace VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
notes=$(awk -v version="$version" '/^## / { is_wanted = $2 == version; next } is_wanted' CHANGELOG.md)

[[ -z $(git status --porcelain) ]] || refuse "There are changes that are not committed. Commit them first."
[[ -z $(git tag --list "v$version") ]] ||
  refuse "$version has been released. Raise the version in CMakeLists.txt."
[[ -n $notes ]] || refuse "CHANGELOG.md has no section '## $version'. Say there what users gain."

./dev dist
git tag --annotate --cleanup=whitespace --message "warptrace $version" --message "$notes" "v$version"
echo "Tagged v$version. Push the tag, and publish the files in dist/."

# shellcheck shell=bash disable=SC2034
# What the project needs from Debian or Ubuntu, and how to get it. Sourced by the other scripts.

BUILD_PACKAGES=(g++ cmake ninja-build ccache libcli11-dev libxxhash-dev libzstd-dev
  libprotozero-dev libboost-dev esbuild libsqlite3-dev zlib1g-dev)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev python3-pytest)
HEAVY_TEST_PACKAGES=(openmpi-bin python3-protobuf chromium tmux)
FUZZ_PACKAGES=(clang-22 libclang-rt-22-dev)

as_root() {
  if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that you have the equivalents of: $*" >&2
    return 0
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing: ${missing[*]}" >&2
  # An unrelated broken source must not stop us; the install says so if ours are affected.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

# Unpacked, since installing it would start a server that listens on every interface.
need_prometheus() {
  [[ ! -x build/prometheus/usr/bin/prometheus ]] || return 0
  mkdir -p build/prometheus
  apt-cache show prometheus >/dev/null 2>&1 || as_root apt-get update -qq
  local packages=(prometheus)
  ! apt-cache show promtool >/dev/null 2>&1 || packages+=(promtool)
  (cd build/prometheus && apt-get download -qq "${packages[@]}" && for file in *.deb; do dpkg -x "$file" .; done)
}

# The tools in package.json, for the page's linters and tests.
need_node_modules() {
  command -v npm >/dev/null || need_packages nodejs npm
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --silent --no-audit --no-fund
}

# The user's own Python if it has the module, since it may also have the GPU frameworks; else Debian's.
python_with() {
  if python3 -c "import $1" 2>/dev/null; then echo python3; else echo /usr/bin/python3; fi
}

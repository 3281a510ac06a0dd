# shellcheck shell=bash disable=SC2034
# What the project needs from Debian or Ubuntu, and how to get it. Sourced by the other scripts.

BUILD_PACKAGES=(g++ cmake ninja-build ccache libcli11-dev libxxhash-dev libzstd-dev
  libprotozero-dev libboost-dev esbuild libsqlite3-dev zlib1g-dev)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist)
HEAVY_TEST_PACKAGES=(openmpi-bin python3-protobuf chromium tmux zsh fish tcsh wine wine64
  libgmp10 gdb clang man-db)
SSH_TEST_PACKAGES=(openssh-client libwrap0 libnss-wrapper libuid-wrapper)
WINDOWS_PACKAGES=(g++-mingw-w64-x86-64-posix gcc-mingw-w64-x86-64-posix lld)
# The cross compiler itself is conda-forge's, which lacks libbacktrace.
ARM_PACKAGES=(libgcc-12-dev-arm64-cross qemu-user-static)
FUZZ_PACKAGES=(clang-22 libclang-rt-22-dev)
PYTHON_VERSIONS=(3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t 3.15)

# quietly COMMAND...: shows what it printed only if it fails.
quietly() {
  local log
  log=$("$@" 2>&1) || { echo "$log" >&2 && return 1; }
}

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

# unpack_packages FOLDER PACKAGE...: for servers, which would listen on every interface if installed.
unpack_packages() {
  mkdir -p "$1"
  apt-cache show "$2" >/dev/null 2>&1 || as_root apt-get update -qq
  (cd "$1" && apt-get download -qq -o "APT::Sandbox::User=$(id -un)" "${@:2}" &&
    for file in *.deb; do dpkg -x "$file" . && rm "$file"; done)
}

need_slurm() {
  need_packages libhwloc15 liblz4-1 libnuma1 libpam0g libjson-c5 libreadline8 libdbus-1-3 iproute2
  [[ -x build/slurm/usr/sbin/slurmd-wlm ]] ||
    unpack_packages build/slurm slurmd slurmctld slurm-client slurm-wlm-basic-plugins
}

need_prometheus() {
  [[ ! -x build/prometheus/usr/bin/prometheus ]] || return 0
  local packages=(prometheus)
  ! apt-cache show promtool >/dev/null 2>&1 || packages+=(promtool)
  unpack_packages build/prometheus "${packages[@]}"
}

need_sshd() {
  need_packages "${SSH_TEST_PACKAGES[@]}"
  [[ -x build/openssh/usr/sbin/sshd ]] || unpack_packages build/openssh openssh-server
}

# need_conda NAME SPEC...: prints the folder of an environment from conda-forge.
need_conda() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/warptrace/$1 tool
  if [[ ! -s $folder/conda-meta/history ]]; then
    tool=$(command -v micromamba mamba conda | head -n 1) || true
    [[ -n $tool ]] || { echo "Install micromamba or conda, which is needed for: ${*:2}" >&2 && return 1; }
    "$tool" create -y -q -p "$folder" --override-channels -c conda-forge "${@:2}" >&2 || return 1
  fi
  echo "$folder"
}

# Puts on PATH the programs that Debian lacks, and nothing else of their environments.
need_test_programs() {
  local powershell debugger
  powershell=$(need_conda powershell-7 powershell=7)
  debugger=$(need_conda cuda-gdb-13.2 --no-deps cuda-gdb=13.2)
  mkdir -p build/programs
  ln -sf "$powershell/powershell/pwsh" "$debugger"/bin/cuda-gdb{,server} build/programs
  PATH=$PWD/build/programs:$PATH
}

# need_python VERSION: prints the path of that CPython, such as 3.9 or 3.14t.
need_python() {
  local build=cp${1/./} folder
  case $1 in 3.9 | 3.10 | 3.11 | 3.12) build=cpython ;; esac
  folder=$(need_conda "python-$1" "python=${1%t}=*_$build") && echo "$folder/bin/python"
}

# For building wheels, and checking them.
need_wheel_tools() {
  need_conda wheel-tools python=3.13 scikit-build-core python-build pip auditwheel wheel
}

# The oldest and the newest Python, and one for each other platform.
need_pythons_for_wheels() {
  WARPTRACE_TEST_PYTHONS=$(need_python "${PYTHON_VERSIONS[0]}"):$(need_python "${PYTHON_VERSIONS[-1]}")
  WARPTRACE_TEST_WHEEL_TOOLS=$(need_wheel_tools)
  WARPTRACE_TEST_ARM_PYTHON=$(CONDA_OVERRIDE_GLIBC=2.17 need_conda python-aarch64 \
    --platform linux-aarch64 --no-pyc python=3.11)/bin/python
  WARPTRACE_TEST_WINDOWS_PYTHON=$(CONDA_OVERRIDE_WIN=10 need_conda python-windows \
    --platform win-64 --no-pyc python=3.11)/python.exe
  export WARPTRACE_TEST_{PYTHONS,WHEEL_TOOLS,ARM_PYTHON,WINDOWS_PYTHON}
}

# Has the tests read tables with the real libraries.
need_notebook_tools() {
  local folder
  folder=$(need_conda notebook python=3.13 pandas polars python-duckdb pyarrow nbclient ipykernel)
  export WARPTRACE_TEST_NOTEBOOK_PYTHON=$folder/bin/python
}

# Has the tests read the stacks of each CPython, and the operators of several PyTorch releases.
need_pythons() {
  local version pythons=() with_torch=()
  for version in "${PYTHON_VERSIONS[@]}"; do
    pythons+=("$(need_python "$version")")
  done
  for version in 2.4.1 2.7.1 2.10.0 2.13.0; do
    with_torch+=("$(need_conda "pytorch-$version" "pytorch=$version=cpu_generic*" numpy)/bin/python")
  done
  local IFS=:
  export WARPTRACE_TEST_PYTHONS="${pythons[*]}" WARPTRACE_TEST_TORCH_PYTHONS="${with_torch[*]}"
}

# need_old_glibc_toolchain CONDA_PLATFORM
need_old_glibc_toolchain() {
  need_conda "gcc14-glibc2.17-$1" "gxx_$1=14" "sysroot_$1=2.17"
}

# For the preset "windows". SQLite serves only its tests, so it is not optimised.
need_windows_toolchain() {
  need_packages "${WINDOWS_PACKAGES[@]}" &&
    scripts/dependencies.sh build/windows-deps x86_64-w64-mingw32-{gcc-posix,ar} -O0
}

# share_parts FROM PLATFORM TO: gives one build the agent and collector of another.
share_parts() {
  install -C -D -t "$3/lib/warptrace/$2" "$1"/lib/warptrace/*warptrace-*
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

# shellcheck shell=bash
# Shared by the scripts beside it: finds the project, installs missing packages, and runs CMake.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "crowdcal: $*" >&2; }

is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
  if ((EUID == 0)); then "${command[@]}"; else sudo "${command[@]}"; fi
}

# Prints the Boost release to build with, 1.81 or newer: one that is installed, or else the oldest on offer.
boost_release() {
  local release offered=()
  while read -r release; do
    dpkg --compare-versions "$release" ge 1.81 || continue
    is_installed "libboost$release-dev" && echo "$release" && return
    offered+=("$release")
  done < <(apt-cache pkgnames libboost1 | sed -nE 's/^libboost(1\.[0-9]+)-dev$/\1/p' | sort -V)
  echo "${offered[0]:-1.81}"
}

# Prints those of the packages that are not installed. BOOST in a name stands for the Boost release.
missing_packages() {
  local package release
  release=$(boost_release)
  for package in "${@//BOOST/$release}"; do is_installed "$package" || echo "$package"; done
}

# Installs the packages named in the given lists under scripts/packages. It never removes one.
install_packages() {
  local wanted missing
  mapfile -t wanted < <(cd "$root/scripts/packages" && grep -hv '^#' "$@")
  if ! command -v apt-get >/dev/null; then
    say "no apt here, so nothing is installed. The build needs the equivalents of: ${wanted[*]//BOOST/1.81}"
    return
  fi
  [[ -n $(missing_packages "${wanted[@]}") ]] || return 0
  apt_get update || say "some package lists could not be refreshed"
  mapfile -t missing < <(missing_packages "${wanted[@]}")
  say "installing ${missing[*]}"
  apt_get install -y --no-install-recommends --no-remove "${missing[@]}" >/dev/null && return
  say "could not install these without removing anything: ${missing[*]}"
  say "Boost 1.81 or newer is needed. If an older libboost*-dev is in the way, remove it yourself or build with Docker."
  exit 1
}

# Configures and builds in the given folder. Further words go to CMake.
build_in() {
  local folder=$root/$1 options=("${@:2}")
  command -v ccache >/dev/null && options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  [[ ${CI:-} == true ]] && options+=(-DCMAKE_COMPILE_WARNING_AS_ERROR=ON)
  cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "${options[@]}" >&2
  CCACHE_BASEDIR=$root cmake --build "$folder" --parallel "$(getconf _NPROCESSORS_ONLN)" >&2
}

# Sourced by every script here: moves to the repository's root and finds the servers' programs.
# shellcheck shell=bash
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH="${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PWD/.tools/bin:$PATH"
export JOBS="${JOBS:-$(nproc)}"

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

# Prints the comment at the top of the running script, and exits with the status given.
usage() {
  sed -n '/^# shellcheck/d; 2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"
  exit "$1"
}

have() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# configure FOLDER [CMAKE_OPTION...]. Ninja redoes this by itself when a file is added or changed.
configure() {
  [[ -f $1/build.ninja ]] || cmake -S . -B "$@" -G Ninja --log-level=WARNING
}

# wait_until SECONDS WHAT COMMAND...
wait_until() {
  local deadline=$((SECONDS + $1)) what=$2
  shift 2
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "gave up waiting until $what"
    sleep 0.2
  done
}

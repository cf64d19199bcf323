# Sourced by build-static and release: Debian 12's libraries for any architecture, unpacked in a folder and installed nowhere.
# shellcheck shell=bash

# shellcheck disable=SC2034  # those scripts read it
declare -A processors=([amd64]=x86_64 [arm64]=aarch64)
sysroot_packages=(libc6-dev libstdc++-12-dev libboost1.81-dev libboost-json1.81-dev libboost-url1.81-dev libssl-dev
  libyaml-cpp-dev libsqlite3-dev liblua5.1-0-dev libyaml-dev zlib1g-dev libnghttp2-dev libabsl-dev
  coreutils ca-certificates tzdata)
source_packages=(fmtlib spdlog prometheus-cpp cpp-httplib)

# apt_in FOLDER ARCHITECTURE ARGUMENT...: apt-get with lists of its own, from the mirrors that this host uses.
apt_in() {
  apt-get -qq -o Dir::State="$1" -o Dir::State::status="$1/status" -o Dir::Cache="$1" -o APT::Sandbox::User="$(id -un)" \
    -o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=/dev/null -o APT::Install-Recommends=false \
    -o APT::Architecture="$2" -o APT::Architectures="$2" "${@:3}"
}

# make_sysroot FOLDER ARCHITECTURE. Beside root/ and sources/, it leaves `owners`: a file, its package and the version
# on each line.
make_sysroot() {
  local apt=$1/apt root=$1/root archive link package
  [[ ! -f $1/owners ]] || return 0
  rm -rf "$1"
  mkdir -p "$apt"/{lists,archives}/partial "$root/etc/ssl/certs" "$1/sources"
  touch "$apt/status"
  # shellcheck disable=SC2016  # apt's own placeholders
  apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' | grep ' bookworm' | sort -u |
    sed 's/.*/deb & main\ndeb-src & main/; s|deb[-a-z]* |&[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |g' \
      >"$apt/sources.list"
  apt_in "$apt" "$2" update
  apt_in "$apt" "$2" install --yes --download-only "${sysroot_packages[@]}"
  for archive in "$apt"/archives/*.deb; do
    package=$(dpkg-deb --show "$archive")
    dpkg-deb --vextract "$archive" "$root" | sed "s|^\.\(.*\)|\1\t$package|"
  done >"$1/owners.new"
  find "$root" -lname '/*' | while read -r link; do ln -sfn "$root$(readlink "$link")" "$link"; done
  rm -f "$root/usr/share/zoneinfo/localtime"
  awk 1 "$root"/usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
  for package in "${source_packages[@]}"; do
    (cd "$apt" && apt_in "$apt" "$2" source --download-only "$package")
    dpkg-source --no-check --no-copy --extract "$apt/$package"_*.dsc "$1/sources/$package" >/dev/null 2>&1
  done
  mv "$1/owners.new" "$1/owners"
}

# owners_of FOLDER: for the paths in the sysroot on standard input, each package with its version and copyright file.
owners_of() {
  awk -F '\t' -v doc="$1/root/usr/share/doc" 'NR == FNR { wanted[$0]; next }
    $1 in wanted && $1 !~ /\/$/ { print $2, $3, doc "/" $2 "/copyright" }' - "$1/owners" | sort -u
}

source_owners() {
  local package
  for package in "${source_packages[@]}"; do
    echo "$package $(dpkg-parsechangelog -l "$1/sources/$package/debian/changelog" -S Version)" \
      "$1/sources/$package/debian/copyright"
  done
}

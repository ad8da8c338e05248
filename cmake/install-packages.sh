#!/bin/sh
# Installs the Debian packages that the build needs, and those named, unless they are there. Uses sudo if it must.
set -eu

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the packages in docs/install.md are installed." >&2
    exit 0
fi

missing=""
for package in build-essential cmake pkg-config liblua5.4-dev libcjson-dev libelf-dev libdw-dev libiberty-dev \
    libedit-dev libarchive-dev libmpack-dev libsqlite3-dev zlib1g-dev "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}
echo "Installing:$missing"
as_root apt-get update -qq
# shellcheck disable=SC2086
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null

#!/bin/sh
# Installs what is missing, builds sqttlua and runs its tests.
#   sh tests/run.sh [BUILD_FOLDER [CMAKE_OPTION...]]
set -eu
cd "$(dirname "$0")/.."
build=${1:-build}
[ $# -eq 0 ] || shift

sh cmake/install-packages.sh libcmocka-dev lua5.4 lua-busted python3 python3-pexpect python3-selenium chromium \
    chromium-driver firefox-esr libdevel-nytprof-perl valgrind git dpkg-dev file xz-utils time zsh groff-base \
    parallel zstd locales
sh cmake/install-packages.sh clang-22 lld-22 llvm-22 ||
    echo "Debian 12 has LLVM 22 in its security updates. Without it, the tests that compile GPU code will be skipped."
cmake -S . -B "$build" --log-level=WARNING -DSQTTLUA_TESTS=ON "$@"
cmake --build "$build" --parallel "$(nproc)" >/dev/null

if [ -n "${SQTTLUA_TEST_DATA:-}" ]; then
    SQTTLUA_TEST_DATA=$(realpath "$SQTTLUA_TEST_DATA")
else
    echo "SQTTLUA_TEST_DATA is not set, so the tests on published captures will be skipped."
fi
ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)"

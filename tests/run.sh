#!/bin/sh
# Installs what is missing, builds sqttlua and runs its tests.
#   sh tests/run.sh [--all] [BUILD_FOLDER [CMAKE_OPTION...]]
# Without --all it leaves out the tests that need a browser, Node or LLVM, and the slowest.
set -eu
cd "$(dirname "$0")/.."
left_out=full
if [ "${1:-}" = --all ]; then
    left_out=none
    shift
fi
build=${1:-build}
[ $# -eq 0 ] || shift

sh cmake/install-packages.sh libcmocka-dev lua5.4 lua-busted python3 python3-pexpect libdevel-nytprof-perl git file \
    xz-utils time zsh groff-base parallel zstd locales
if [ $left_out = none ]; then
    sh cmake/install-packages.sh python3-selenium chromium chromium-driver firefox-esr valgrind dpkg-dev
    command -v npm >/dev/null || sh cmake/install-packages.sh npm
    [ -d build-tools/mcp/node_modules/@modelcontextprotocol/sdk ] ||
        npm install --silent --no-save --prefix build-tools/mcp @modelcontextprotocol/sdk@1.32.3
    sh cmake/install-packages.sh clang-22 lld-22 llvm-22 llvm-22-dev ||
        echo "Debian 12 has LLVM 22 in its security updates. Without it, the tests that compile GPU code will be skipped."
fi
cmake -S . -B "$build" --log-level=WARNING -DSQTTLUA_TESTS=ON "$@"
cmake --build "$build" --parallel "$(nproc)" >/dev/null

if [ -n "${SQTTLUA_TEST_DATA:-}" ]; then
    SQTTLUA_TEST_DATA=$(realpath "$SQTTLUA_TEST_DATA")
else
    echo "SQTTLUA_TEST_DATA is not set, so the tests on published captures will be skipped."
fi
ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)" --label-exclude $left_out
if [ $left_out = full ]; then
    names=$(ctest --test-dir "$build" --show-only --label-regex full | sed -n 's/^ *Test *#[0-9]*://p' | tr -d '\n')
    echo "Left out, for sh tests/run.sh --all:$names"
fi

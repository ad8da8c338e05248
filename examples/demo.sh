#!/bin/sh
# Installs what is missing, builds sqttlua, and draws a flame graph of the synthetic example capture.
set -eu
cd "$(dirname "$0")/.."

sh cmake/install-packages.sh
cmake -S . -B build --log-level=WARNING
cmake --build build --target sqttlua --parallel "$(nproc)" >/dev/null

build/sqttlua examples/capture
build/sqttlua svg examples/capture --title "A synthetic example" -o flamegraph.svg
printf '\nOpen %s in a browser. The program is %s.\n' "$PWD/flamegraph.svg" "$PWD/build/sqttlua"

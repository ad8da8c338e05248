#!/bin/sh
# Fuzzes parsers with libFuzzer, under ASan and UBSan. What it learns and finds stays in build-fuzz/runs.
#   sh tests/fuzz/run.sh SECONDS [TARGET...]     the targets are the folders of tests/fuzz/corpus; by default all
set -eu
cd "$(dirname "$0")/../.."
seconds=$1
shift

sh cmake/install-packages.sh clang libclang-rt-dev libcmocka-dev python3
cmake -S . -B build-fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    -DSQTTLUA_TESTS=ON -DSQTTLUA_SANITIZERS=address,undefined,fuzzer-no-link
cmake --build build-fuzz --target fuzz --parallel "$(nproc)" >/dev/null

[ $# -gt 0 ] || set -- tests/fuzz/corpus/*
for target; do
    name=$(basename "$target")
    mkdir -p "build-fuzz/runs/$name"
    SQTTLUA_FUZZ=$name build-fuzz/tests/fuzz "build-fuzz/runs/$name" "tests/fuzz/corpus/$name" \
        -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=256 -artifact_prefix="build-fuzz/runs/$name-"
done

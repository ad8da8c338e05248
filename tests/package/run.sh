#!/bin/sh
# Makes the portable archive and wheel, and tests them, `pip install`, and a build on conda-forge's libraries. It needs
# micromamba, and the packages that tests/run.sh installs.
set -eu
cd "$(dirname "$0")/../.."

python3 -B cmake/portable.py >/dev/null
make_environment() {
    folder=$PWD/build-tools/$1
    shift
    [ -d "$folder/conda-meta" ] || micromamba create -qy -p "$folder" --override-channels -c conda-forge "$@"
}
make_environment python python=3.12 pip pandas polars python-duckdb pyarrow pytest
make_environment oldest-python python=3.9 pip pandas pytest
make_environment libraries lua=5.4 elfutils libsqlite zlib libedit libarchive
cd tests
/usr/bin/python3 -B -m unittest package.test_portable package.test_python package.test_conda

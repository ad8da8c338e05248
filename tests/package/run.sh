#!/bin/sh
# Makes the portable archive and wheel, and tests them and `pip install` outside the checkout. It needs micromamba, and
# the packages that tests/run.sh installs.
set -eu
cd "$(dirname "$0")/../.."

python3 -B cmake/portable.py >/dev/null
make_environment() {
    folder=$PWD/build-tools/$1
    shift
    [ -x "$folder/bin/python" ] || micromamba create -qy -p "$folder" --override-channels -c conda-forge "$@"
}
make_environment python python=3.12 pip pandas polars python-duckdb pyarrow pytest
make_environment oldest-python python=3.9 pip pandas pytest
cd tests
/usr/bin/python3 -B -m unittest package.test_portable package.test_python

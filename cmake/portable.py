"""Makes an archive and a wheel in dist/ that need only glibc 2.28. It runs on Debian 12 for x86-64, with micromamba.

conda-forge gives a compiler for that glibc, and most of the libraries. Debian gives those that it lacks; libarchive,
since conda-forge's needs GPL code; and libedit, since conda-forge's does not look for terminals in the usual places.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import wheel_backend
from wheel_backend import NAME, PRODUCTS, ROOT

WORK, DIST = ROOT / "build-portable", ROOT / "dist"
CONDA, STAGE, BUILD = WORK / "conda", WORK / "stage", WORK / "build"
COMPILER = CONDA / "bin/x86_64-conda-linux-gnu-gcc"
CONDA_PACKAGES = (
    "gcc_linux-64=13 sysroot_linux-64=2.28 patchelf lua=5.4 libsqlite zlib elfutils nettle zstd lz4-c liblzma-devel"
)
DEBIAN_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread)|ld-linux-x86-64)\.so\.\d")
ARCHIVE_LIBRARY = "libarchive.so.13"
# By their names for pkg-config: the headers, and what is linked.
FROM_DEBIAN = {
    "libcjson": (["cjson/cJSON.h"], ["libcjson.so"]),
    "mpack": (["mpack.h"], ["libmpack.so"]),
    "libedit": (["histedit.h"], ["libedit.a", "libtinfo.a", "libbsd.a", "libmd.a"]),
    "libarchive": (["archive.h", "archive_entry.h"], []),
}
DEBIAN_PACKAGES = "libarchive-dev libbsd-dev libcjson1 libedit-dev libiberty-dev libmd-dev libmpack0 libncurses-dev"
SOURCE_NOTICE = """\
{name} {version} is under the GNU LGPL, and is linked dynamically: you may replace its files in lib/ with your own.
Its source is at the addresses in recipe/, beside the patches and the script with which conda-forge built it.
"""


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def own_name(library: str) -> str:
    """A process that has loaded another SQLite or libelf, as Python may have, must not take that for ours."""
    return "libsqtt-" + library.removeprefix("lib")


def stage_debian_libraries() -> None:
    """Apart from /usr, whose other headers and libraries are for a later glibc."""
    shutil.rmtree(STAGE, ignore_errors=True)
    STAGE.mkdir()
    for name, (headers, libraries) in FROM_DEBIAN.items():
        for path in [*(Path("/usr/include", header) for header in headers), *(DEBIAN_LIBRARIES / n for n in libraries)]:
            shutil.copy2(path, STAGE)
        linked = " ".join("-l" + Path(library).stem.removeprefix("lib") for library in libraries)
        flags = f"Cflags: -I{STAGE}\nLibs: -L{STAGE} {linked}\n"
        (STAGE / f"{name}.pc").write_text(f"Name: {name}\nDescription:\nVersion: 0\n{flags}")


def link_libarchive() -> None:
    """Of only the functions that are used, which leaves out its need for libxml2."""
    functions = re.findall(r"\bX\((\w+)\)", (ROOT / "src/base/libarchive.h").read_text().partition("(X)")[2])
    names = [f"archive_{name}" for name in functions]
    (STAGE / "exports").write_text(f"{{ global: {'; '.join(names)}; local: *; }};")
    run(
        COMPILER,
        f"-o{STAGE / ARCHIVE_LIBRARY}",
        "-shared",
        *(f"-Wl,-u,{name}" for name in names),
        f"-Wl,--version-script={STAGE / 'exports'},-Bsymbolic,--gc-sections,--no-undefined",
        *(DEBIAN_LIBRARIES / name for name in ("libarchive.a", "libbsd.a", "libmd.a")),
        *(f"-L{CONDA}/lib", "-lz", "-lbz2", "-llzma", "-lzstd", "-llz4", "-lnettle", "-pthread"),
    )


def find_library(name: str) -> tuple[Path, Path | None]:
    """Its file, and the folder of its conda package. The copy there names no path of this machine."""
    for record in (CONDA / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if f"lib/{name}" in package["files"] and name != ARCHIVE_LIBRARY:
            return Path(package["extracted_package_dir"], "lib", name), Path(package["extracted_package_dir"])
    return (STAGE if name == ARCHIVE_LIBRARY else DEBIAN_LIBRARIES) / name, None


def carry(source: Path, target: Path, packages: set[Path]) -> None:
    """Copies a program or a library, with the libraries that it needs but for glibc."""
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(source.read_bytes())
    target.chmod(0o755)
    run("strip", "--strip-unneeded", target)
    patchelf = CONDA / "bin/patchelf"
    for name in run(patchelf, "--print-needed", target).split():
        if not GLIBC.fullmatch(name):
            carry_library(name, target.parents[1], packages)
            run(patchelf, "--replace-needed", name, own_name(name), target)
    run(patchelf, "--set-rpath", "$ORIGIN/../lib", target)


def carry_library(name: str, tree: Path, packages: set[Path]) -> None:
    target, (source, package) = tree / "lib" / own_name(name), find_library(name)
    if not target.exists():
        packages.update([package] if package else [])
        carry(source, target, packages)
        run(CONDA / "bin/patchelf", "--set-soname", target.name, target)


def add_licences(folder: Path, packages: set[Path]) -> None:
    for package in packages:
        about = json.loads((package / "info/index.json").read_text())
        # SQLite is in the public domain, and has none.
        if about["license"] == "blessing":
            continue
        own = shutil.copytree(package / "info/licenses", folder / about["name"])
        if "LGPL" in about["license"]:
            shutil.copytree(package / "info/recipe", own / "recipe")
            (own / "SOURCE").write_text(SOURCE_NOTICE.format(**about))
    for name in DEBIAN_PACKAGES.split():
        (folder / name).mkdir()
        shutil.copy(Path("/usr/share/doc", name, "copyright"), folder / name)
    # The LGPL is an addition to the GPL, and Debian's files only name these.
    for name in ("Apache-2.0", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3"):
        shutil.copy(Path("/usr/share/common-licenses", name), folder)


def assemble(tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    run("cmake", "--install", BUILD, "--prefix", tree, "--component", "documents")
    packages: set[Path] = set()
    for name, place in PRODUCTS.items():
        carry(BUILD / name, tree / place.replace("bin/", "libexec/"), packages)
    run("cmake", "--build", BUILD, "--target", "sqttlua_launcher")
    carry(BUILD / "sqttlua_launcher", tree / "bin/sqttlua", packages)
    (tree / "lib/libsqttlua.so.0").symlink_to("libsqttlua.so")
    carry_library(ARCHIVE_LIBRARY, tree, packages)
    add_licences(tree / "licences", packages)


def as_nobodys(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main() -> None:
    if not shutil.which("micromamba"):
        sys.exit("The portable build needs micromamba on the PATH, to get a compiler for glibc 2.28 from conda-forge.")
    subprocess.run(["sh", ROOT / "cmake/install-packages.sh"], check=True)
    if not COMPILER.exists():
        packages = CONDA_PACKAGES.split()
        run("micromamba", "create", "-qy", "-p", CONDA, "--override-channels", "-c", "conda-forge", *packages)
    # GNU libiconv came with the others, and its header would hide that of glibc.
    (CONDA / "include/iconv.h").unlink(missing_ok=True)
    stage_debian_libraries()
    link_libarchive()
    os.environ |= {"PKG_CONFIG_LIBDIR": f"{STAGE}:{CONDA}/lib/pkgconfig", "PKG_CONFIG_PATH": ""}
    wheel_backend.build_products(
        BUILD,
        f"-DCMAKE_C_COMPILER={COMPILER}",
        f'-DCMAKE_C_FLAGS=-DLIBARCHIVE_NAME=\\"{own_name(ARCHIVE_LIBRARY)}\\" -ffile-prefix-map={ROOT}=.',
        f"-DIBERTY_LIBRARY={DEBIAN_LIBRARIES}/libiberty.a",
    )
    tree = WORK / NAME
    assemble(tree)
    DIST.mkdir(exist_ok=True)
    archive_path = DIST / f"{NAME}-linux-x86_64.tar.gz"
    with tarfile.open(archive_path, "w:gz") as archive:
        archive.add(tree, NAME, filter=as_nobodys)
    paths = [path for part in ("bin", "lib", "libexec", "licences") for path in sorted((tree / part).rglob("*"))]
    files = {str(path.relative_to(tree)): path for path in paths if path.is_file() and not path.is_symlink()}
    print(archive_path, DIST / wheel_backend.write_wheel(DIST, "manylinux_2_28_x86_64", files), sep="\n")


if __name__ == "__main__":
    main()

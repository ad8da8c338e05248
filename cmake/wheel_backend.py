"""What pip calls to build the Python package. It needs no other package, so it works where no index can be reached."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ["CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"]
SOURCES += ["cmake", "docs", "examples", "include", "lua", "scripts", "src"]
# What CMake builds, and its place in the package.
PRODUCTS = {
    "sqttlua": "bin/sqttlua",
    "libsqttlua.so": "lib/libsqttlua.so",
    "libsqttlua_capsule.so": "lib/libsqttlua_capsule.so",
}
NEEDS = "sqttlua did not build. docs/install.md lists what that needs; the portable wheel needs none of it."


def setting(name: str, path: str = "pyproject.toml") -> str:
    """Python 3.9 reads no TOML."""
    return str(re.findall(rf'(?m)^{name}[ =]+"(.*)"$', (ROOT / path).read_text(encoding="utf-8"))[0])


VERSION = setting("#define SQTT_VERSION", "include/sqtt/version.h")
NAME = f"sqttlua-{VERSION}"


def metadata() -> bytes:
    fields = {
        "Metadata-Version": "2.1",
        "Name": setting("name"),
        "Version": VERSION,
        "Summary": setting("description"),
        "License": setting("license"),
        "Requires-Python": setting("requires-python"),
        "Description-Content-Type": "text/markdown",
    }
    heading = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return f"{heading}\n".encode() + (ROOT / setting("readme")).read_bytes()


def build_products(folder: Path, *options: str) -> None:
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "--log-level=WARNING", *options], check=True)
    targets = ["--target", "sqttlua", "sqttlua_shared", "sqttlua_capsule"]
    subprocess.run(["cmake", "--build", folder, "--parallel", str(len(os.sched_getaffinity(0))), *targets], check=True)


def write_wheel(folder: Path, platform: str, files: dict[str, Path]) -> str:
    """`files` go into the package beside its Python sources. Gives the wheel's name."""
    tag, info = f"py3-none-{platform}", f"{NAME}.dist-info"
    sources = [*(ROOT / "src/sqttlua").glob("*.py"), ROOT / "src/sqttlua/py.typed"]
    members = {f"sqttlua/{name}": path.read_bytes() for name, path in {**{s.name: s for s in sources}, **files}.items()}
    members[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    members[f"{info}/METADATA"] = metadata()
    members[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: sqttlua\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    members[f"{info}/entry_points.txt"] = f"[console_scripts]\nsqttlua = {setting('sqttlua')}\n".encode()
    record = ""
    for name, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(data)}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(folder / f"{NAME}-{tag}.whl", "w") as wheel:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if data.startswith(b"\x7fELF") else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return f"{NAME}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as build:
        try:
            build_products(Path(build))
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{error}\n{NEEDS}")
        files = {place: Path(build, name) for name, place in PRODUCTS.items()}
        return write_wheel(Path(wheel_directory), re.sub("[-.]", "_", sysconfig.get_platform()), files)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with (
        tempfile.NamedTemporaryFile() as info,
        tarfile.open(Path(sdist_directory, NAME + ".tar.gz"), "w:gz") as archive,
    ):
        Path(info.name).write_bytes(metadata())
        archive.add(info.name, f"{NAME}/PKG-INFO")
        for name in SOURCES:
            archive.add(ROOT / name, f"{NAME}/{name}", filter=lambda item: None if "__pycache__" in item.name else item)
    return NAME + ".tar.gz"

import subprocess
import tomllib

from support import ROOT, require_tool

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]


def test_find_package_takes_a_version(tmp_path):
    """When this fails after a release, set the version in opwrightConfigVersion.cmake."""
    wanted = {"0.1": 1, f"{VERSION} EXACT": 1, "0.1...<99": 1, f"0.1...{VERSION}": 1}
    wanted |= {"99": 0, "0.0.1 EXACT": 0, f"0.0...<{VERSION}": 0, "0.0...0.0.9": 0}
    lines = ["cmake_minimum_required(VERSION 3.19)", "project(caller CXX)"]
    for version in wanted:
        lines += [
            f'set(opwright_DIR "{(ROOT / "runtime/cpp/cmake").as_posix()}" CACHE PATH "" FORCE)',
            f"find_package(opwright {version} QUIET NO_DEFAULT_PATH)",
            f'message("{version}: ${{opwright_FOUND}}")',
        ]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    command = [require_tool("cmake"), "-S", tmp_path, "-B", tmp_path / "build"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert printed.splitlines() == [f"{version}: {found}" for version, found in wanted.items()]

"""Lays out two npm packages: the launcher, and the one with the program for a Rust target.

Usage: assemble.py CARGO_METADATA TARGET FILES FOLDER, where FILES holds the program and the licences.
"""

import json
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).parent

# Node's `process.platform` and `process.arch` for each Rust target.
PLATFORMS = {
    "aarch64-apple-darwin": ("darwin", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
}


def package_name(target: str) -> str:
    return "git-receipt-" + "-".join(PLATFORMS[target])


def write_manifest(folder: Path, crate: dict[str, str], fields: dict[str, object]) -> None:
    shared = {key: crate[key] for key in ("version", "description", "license", "repository") if crate[key]}
    (folder / "package.json").write_text(json.dumps(fields | shared, indent=2) + "\n")


def lay_out_program(folder: Path, crate: dict[str, str], target: str, files: Path) -> None:
    shutil.copytree(files, folder)
    system, processor = PLATFORMS[target]
    fields: dict[str, object] = {
        "name": package_name(target),
        "os": [system],
        "cpu": [processor],
        # Yarn would otherwise leave the program inside a zip file, where it cannot run.
        "preferUnplugged": True,
    }
    if system == "linux":
        fields["libc"] = ["glibc"]
    write_manifest(folder, crate, fields)


def lay_out_launcher(folder: Path, crate: dict[str, str], files: Path) -> None:
    shutil.copytree(files, folder, ignore=shutil.ignore_patterns("git-receipt"))
    shutil.copy(HERE / "git-receipt.js", folder)
    shutil.copy(HERE.parent.parent / "README.md", folder)
    fields: dict[str, object] = {
        "name": "git-receipt",
        "bin": {"git-receipt": "git-receipt.js"},
        "engines": {"node": ">=18"},
        # A package manager installs only the one whose `os` and `cpu` fit, so no install script is needed.
        "optionalDependencies": {package_name(target): crate["version"] for target in PLATFORMS},
    }
    write_manifest(folder, crate, fields)


def main() -> None:
    metadata, target, files, folder = sys.argv[1:]
    crate = json.loads(Path(metadata).read_text())["packages"][0]
    lay_out_program(Path(folder, "program"), crate, target, Path(files))
    lay_out_launcher(Path(folder, "launcher"), crate, Path(files))


if __name__ == "__main__":
    main()

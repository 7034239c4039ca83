#!/usr/bin/env python3
"""Regenerate what the crates embed: the packs' component, and copies of files outside them.

`cargo package` takes nothing from outside a crate, and `cargo install` must not need the wasm
target, so these files are committed. With --check, change nothing and fail if one is out of date.
The check rebuilds the component with the compiler that packs.json names, and compares the bytes.
Needs Python 3.11.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ASSETS = ROOT / "host" / "assets"
SDK = ROOT / "guest-sdk"
PACKS = ROOT / "packs"
FIRST_WIT = ROOT / "wit" / "hook.wit"
WIT = ROOT / "wit" / "0.2.0" / "hook.wit"
LICENCES = [ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"]
COMPONENT = ASSETS / "packs.wasm"
RECORD = ASSETS / "packs.json"
KEY_PREFIXES = ASSETS / "key_prefixes.rs"
TARGET = "wasm32-wasip2"

TEST_MODULE_FILE = re.compile(r"^#\[cfg\(test\)\]\n(?:pub\S* )?mod (\w+);\n", re.MULTILINE)
FINAL_TEST_MODULE = re.compile(r"\n#\[cfg\(test\)\]\nmod \w+ \{\n(?:(?: .*)?\n)*\}\n\Z")


def run(*command: str, env: dict[str, str] | None = None) -> str:
    """Run a command in the checkout and return its stdout."""
    done = subprocess.run(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"error: `{' '.join(command)}` failed")
    return done.stdout.decode()


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def compiler() -> dict[str, str]:
    """The fields of `rustc -vV`."""
    return dict(line.split(": ", 1) for line in run("rustc", "-vV").splitlines()[1:])


def compiler_version() -> str:
    """The host counts: it goes into the symbols' hashes, and so into the order of the code."""
    return "rustc {release} ({commit-hash}) on {host}".format_map(compiler())


def select_compiler(wanted: str) -> None:
    """Make later commands use the Rust release that `wanted` names, installing it if need be."""
    release = wanted.split()[1]
    if compiler()["release"] != release:
        run("rustup", "toolchain", "install", release, "--profile", "minimal", "--no-self-update")
        os.environ["RUSTUP_TOOLCHAIN"] = release
    run("rustup", "target", "add", TARGET)


def sources(crate: Path) -> dict[str, str]:
    """A crate's files under src/, without its tests, by their paths in the crate."""
    files = {path: read(path) for path in (crate / "src").rglob("[!.]*") if path.is_file()}
    tests = {
        (path.parent if path.stem in ("lib", "mod") else path.with_suffix("")) / module
        for path, text in files.items()
        for module in TEST_MODULE_FILE.findall(text)
    }
    return {
        path.relative_to(crate).as_posix(): FINAL_TEST_MODULE.sub("", text)
        for path, text in files.items()
        if tests.isdisjoint([path.with_suffix(""), *path.parents])
    }


def dependencies(package: str, target: str) -> list[str]:
    """`NAME vVERSION FEATURES` for each crate that goes into a package."""
    tree = run(
        *("cargo", "tree", "--locked", "--package", package, "--target", target),
        *(
            "--edges",
            "no-dev",
            "--prefix",
            "none",
            "--no-dedupe",
            "--format",
            "{p}|{f}",
        ),
    )
    return sorted({re.sub(r"( \(.*\))?\|", " ", line) for line in tree.splitlines()})


def sources_hash() -> str:
    """A hash of all that goes into the packs' component, and of nothing else."""
    workspace = tomllib.loads(read(ROOT / "Cargo.toml"))
    inputs = {
        "sources": [sources(SDK), sources(PACKS)],
        "manifests": [read(crate / "Cargo.toml") for crate in (SDK, PACKS)],
        "edition": workspace["workspace"]["package"]["edition"],
        "wit": read(WIT),
        "key_prefixes": read(KEY_PREFIXES),
        "profiles": [workspace["profile"][name] for name in ("release", "guest")],
        "dependencies": dependencies("hookbox-packs", TARGET),
    }
    return sha256(json.dumps(inputs, sort_keys=True).encode())


def build_packs() -> bytes:
    """Build the component so that nothing about this machine or this directory shows in it."""
    target_dir = ROOT / "target" / "assets"
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    sysroot = Path(run("rustc", "--print", "sysroot").strip())
    # The last match wins. A registry's directory is named after the mirror that it came from.
    remapped = {
        ROOT: "/hookbox",
        cargo_home: "/cargo",
        **dict.fromkeys(sorted(cargo_home.glob("registry/src/*")), "/cargo/registry"),
        sysroot / "lib/rustlib/src/rust": f"/rustc/{compiler()['commit-hash']}",
    }
    env = {name: value for name, value in os.environ.items() if "CARGO_PROFILE_" not in name}
    env |= {
        "CARGO_TARGET_DIR": str(target_dir),
        "CARGO_BUILD_BUILD_DIR": str(target_dir),
        "CARGO_INCREMENTAL": "0",
        "RUSTC_WORKSPACE_WRAPPER": "",
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(
            f"--remap-path-prefix={local}={stable}" for local, stable in remapped.items()
        ),
    }
    run(
        *("cargo", "rustc", "--locked", "--package", "hookbox-packs"),
        # Cargo leaves out link-time optimisation if it also builds the rlib.
        *("--lib", "--crate-type", "cdylib"),
        *("--target", TARGET, "--profile", "guest"),
        env=env,
    )
    component = (target_dir / TARGET / "guest" / "hookbox_packs.wasm").read_bytes()
    for local in (SDK, PACKS, cargo_home / "registry" / "src", sysroot / "lib"):
        if bytes(local) in component and not local.is_relative_to("/hookbox"):
            sys.exit(f"error: the component contains the local path {local}")
    return component


def sdk_manifest() -> str:
    """The SDK's manifest as it has to be outside this workspace."""
    metadata = json.loads(run("cargo", "metadata", "--locked", "--no-deps", "--format-version=1"))
    sdk = next(package for package in metadata["packages"] if package["name"] == "hookbox-sdk")
    lines = ["[package]"]
    for key in ("name", "version", "edition", "rust_version", "license"):
        lines.append(f'{key.replace("_", "-")} = "{sdk[key]}"')
    lines += ["", "[dependencies]"]
    lines += [
        f'{crate["name"]} = {{ version = "{crate["req"]}", '
        f"default-features = {json.dumps(crate['uses_default_features'])}, "
        f"features = {json.dumps(crate['features'])} }}"
        for crate in sdk["dependencies"]
        if crate["kind"] is None
    ]
    return "\n".join(lines) + "\n"


def sdk_lock() -> str:
    """Our locked versions of the SDK's dependencies. Cargo fills in the rest at the first build."""
    used = {tuple(line.split()[:2]) for line in dependencies("hookbox-sdk", "all")}
    lock = tomllib.loads(read(ROOT / "Cargo.lock"))
    lines = [f"version = {lock['version']}"]
    for crate in lock["package"]:
        if "source" in crate and (crate["name"], f"v{crate['version']}") in used:
            lines += ["", "[[package]]"]
            lines += [
                f'{key} = "{crate[key]}"' for key in ("name", "version", "source", "checksum")
            ]
    return "\n".join(lines) + "\n"


def sdk_bundle() -> str:
    """What `hookbox new` writes beside its template: each file after a line `-- PATH --`."""
    sdk = {path: TEST_MODULE_FILE.sub("", text) for path, text in sources(SDK).items()}
    sdk |= {path.name: read(path) for path in [SDK / "README.md", *LICENCES]}
    sdk |= {"Cargo.toml": sdk_manifest(), "wit/0.2.0/hook.wit": read(WIT)}
    files = {f"sdk/{path}": text for path, text in sdk.items()}
    files["Cargo.lock"] = sdk_lock()
    for path, text in files.items():
        if re.search(r"^-- .* --$", text, re.MULTILINE):
            sys.exit(f"error: a line of {path} looks like the bundle's `-- PATH --`")
    return "".join(f"-- {path} --\n{text.rstrip()}\n" for path, text in sorted(files.items()))


def copies() -> dict[Path, bytes]:
    """Each copy, and what it should hold."""
    return {
        ASSETS / "hook.wit": FIRST_WIT.read_bytes(),
        ASSETS / "hook-0.2.0.wit": WIT.read_bytes(),
        ASSETS / "sdk.txtar": sdk_bundle().encode(),
        SDK / "wit" / "hook.wit": FIRST_WIT.read_bytes(),
        SDK / "wit" / "0.2.0" / "hook.wit": WIT.read_bytes(),
        **{
            crate / licence.name: licence.read_bytes()
            for crate in (ROOT / "host", SDK)
            for licence in LICENCES
        },
    }


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def write(files: dict[Path, bytes]) -> None:
    """Leave an unchanged file alone, or cargo would rebuild what embeds it."""
    for path, content in files.items():
        if not holds(path, content):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            print(f"wrote {path.relative_to(ROOT)}")


def regenerate() -> None:
    # First, because the SDK is built from its copy of the WIT.
    write(copies())
    record = {
        "compiler": compiler_version(),
        "sources": sources_hash(),
    }
    component = build_packs()
    write(
        {
            COMPONENT: component,
            COMPONENT.with_suffix(".sha256"): sha256(component).encode(),
            RECORD: json.dumps(record, indent=2).encode() + b"\n",
        }
    )


def problems() -> Iterator[str]:
    for path, content in copies().items():
        if not holds(path, content):
            yield f"{path.relative_to(ROOT)} differs from what it is made from"
    if not (COMPONENT.is_file() and RECORD.is_file()):
        yield "host/assets/packs.wasm or packs.json is missing"
        return
    component, record = COMPONENT.read_bytes(), json.loads(read(RECORD))
    if not holds(COMPONENT.with_suffix(".sha256"), sha256(component).encode()):
        yield "host/assets/packs.sha256 is not the digest of packs.wasm"
    if record["sources"] != sources_hash():
        yield "host/assets/packs.wasm was built from other sources"
        return
    select_compiler(record["compiler"])
    if record["compiler"] != compiler_version():
        yield (
            f"host/assets/packs.wasm was built by {record['compiler']}, "
            f"so {compiler_version()} cannot reproduce it"
        )
    elif build_packs() != component:
        yield "host/assets/packs.wasm is not what its sources build"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    if not parser.parse_args().check:
        regenerate()
    elif found := [f"error: {problem}" for problem in problems()]:
        sys.exit("\n".join([*found, "Run scripts/assets.py and commit what it writes."]))


if __name__ == "__main__":
    main()

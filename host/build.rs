//! Links a release build so that it starts quickly, as `hookbox hook` starts for every tool call.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Written by `scripts/hot_functions.py`.
const HOT_FUNCTIONS: &str = "assets/hot-functions.txt";

/// The shared libraries that Rust's standard library asks for.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=HOOKBOX_STATIC");
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    let target = var("TARGET");
    if var("PROFILE") != "release" || target != var("HOST") || !target.ends_with("-linux-gnu") {
        return Ok(());
    }
    let dir = PathBuf::from(var("OUT_DIR"));
    // Not every linker reads scripts, and one that the user chose is left alone.
    if var("RUSTC_LINKER").is_empty() && !var("CARGO_ENCODED_RUSTFLAGS").contains("link") {
        gather_hot_functions(&dir)?;
    }
    if var("HOOKBOX_STATIC") == "1" && glibc_will_do() {
        link_statically(&dir)?;
    }
    Ok(())
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn link_with(arg: &str) {
    println!("cargo::rustc-link-arg-bins={arg}");
}

/// Side by side, the functions that a call runs take fewer page faults. A symbol ends in a hash,
/// which tells the copies of a generic function apart but changes with the compiler and the
/// features. So the exact symbols come first, and then all that share their names.
fn gather_hot_functions(dir: &Path) -> io::Result<()> {
    let symbols = fs::read_to_string(HOT_FUNCTIONS)?;
    let exact = BTreeSet::from_iter(symbols.lines());
    let alike = exact.iter().copied().filter_map(without_hash).collect();
    let group = |starts: &BTreeSet<&str>| {
        let sections = |start| format!(".text.{start}* .text.unlikely.{start}*\n");
        format!("*({})", String::from_iter(starts.iter().map(sections)))
    };
    let groups = [&exact, &alike].map(group).join(" ");
    let script = dir.join("hot-functions.ld");
    let text = format!("SECTIONS {{ .text.hot : {{ {groups} }} }} INSERT BEFORE .text;");
    fs::write(&script, text)?;
    link_with(&format!("-T{}", script.display()));
    Ok(())
}

fn without_hash(symbol: &str) -> Option<&str> {
    let hash = symbol.rfind("17h")? + "17h".len();
    symbol.starts_with("_ZN").then(|| &symbol[..hash])
}

/// `-C target-feature=+crt-static` does the same, but in a Cargo configuration it also reaches
/// procedural macros, which then cannot be built. The result is still position-independent.
fn link_statically(dir: &Path) -> io::Result<()> {
    // The linker finds these scripts before the shared libraries of the same names.
    let script = format!(
        "GROUP({})",
        ARCHIVES.map(|name| format!("-l:{name}")).join(" ")
    );
    for name in SHARED {
        fs::write(dir.join(format!("lib{name}.so")), &script)?;
    }
    let search = format!("-L{}", dir.display());
    for arg in [&search, "-static-pie", "-Wl,-z,pack-relative-relocs"] {
        link_with(arg);
    }
    Ok(())
}

/// Packed relocations need glibc 2.36, and some systems ship its archives apart.
fn glibc_will_do() -> bool {
    let version = printed_by("getconf", "GNU_LIBC_VERSION");
    let minor = version
        .split('.')
        .nth(1)
        .and_then(|minor| minor.parse().ok());
    let is_installed = |name: &str| {
        Path::new(&printed_by("cc", &format!("-print-file-name={name}"))).is_absolute()
    };
    minor >= Some(36_u32) && ARCHIVES.into_iter().chain(["rcrt1.o"]).all(is_installed)
}

fn printed_by(program: &str, arg: &str) -> String {
    let stdout = Command::new(program)
        .arg(arg)
        .output()
        .map(|output| output.stdout);
    String::from_utf8_lossy(&stdout.unwrap_or_default())
        .trim()
        .to_owned()
}

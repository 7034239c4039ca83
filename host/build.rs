//! Links the program statically where `HOOKBOX_STATIC=1` asks for it and glibc allows it. Loading
//! shared libraries is a large part of the time that `hookbox hook` takes.
//!
//! `-C target-feature=+crt-static` does the same, but in a Cargo configuration it also reaches
//! procedural macros, which then cannot be built. The result is still position-independent.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that Rust's standard library asks for.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=HOOKBOX_STATIC");
    let var = |name| env::var(name).unwrap_or_default();
    let wanted = var("HOOKBOX_STATIC") == "1" && var("PROFILE") == "release";
    let native_glibc = var("TARGET") == var("HOST") && var("TARGET").ends_with("-linux-gnu");
    if !(wanted && native_glibc && glibc_will_do()) {
        return Ok(());
    }
    // The linker finds these scripts before the shared libraries of the same names.
    let dir = PathBuf::from(var("OUT_DIR"));
    let script = format!(
        "GROUP({})",
        ARCHIVES.map(|name| format!("-l:{name}")).join(" ")
    );
    for name in SHARED {
        fs::write(dir.join(format!("lib{name}.so")), &script)?;
    }
    let search = format!("-L{}", dir.display());
    for arg in [&search, "-static-pie", "-Wl,-z,pack-relative-relocs"] {
        println!("cargo::rustc-link-arg-bins={arg}");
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

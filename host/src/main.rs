//! The `hookbox` program.

/// musl's own allocator has one lock for all threads, and hands memory back to the kernel so
/// eagerly that compiling a component takes several times as long.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hookbox::cli::main()
}

//! The `hookbox` program.

/// musl's own allocator maps and unmaps memory in small pieces. This one keeps a compact heap, and
/// each page that a short process does not touch saves a page fault.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    hookbox::cli::main()
}

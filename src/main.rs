/// musl's allocator takes one lock for all threads, and glibc's is slower than this one too.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tfinit::run(std::env::args_os())
}

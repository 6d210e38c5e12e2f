fn main() -> std::process::ExitCode {
    tfinit::run(std::env::args_os())
}

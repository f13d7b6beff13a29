//! The `fsinfer` command.

fn main() -> std::process::ExitCode {
    fsinfer_cli::run(std::env::args_os().collect()).into()
}

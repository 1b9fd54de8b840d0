//! The `cuework` command line.

fn main() -> std::process::ExitCode {
    cuework::cli::main()
}

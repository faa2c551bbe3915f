mod cli;
mod document;
mod library;
mod report;
mod skill;

fn main() -> std::process::ExitCode {
    cli::main()
}

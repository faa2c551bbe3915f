mod cli;
mod diff;
mod document;
mod library;
mod lint;
mod load;
mod replay;
mod report;
mod search;
mod skill;

fn main() -> std::process::ExitCode {
    cli::main()
}

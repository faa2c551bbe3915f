mod cli;
mod conflicts;
mod diff;
mod document;
mod library;
mod lint;
mod load;
mod replay;
mod report;
mod search;
mod skill;
mod trace;

fn main() -> std::process::ExitCode {
    cli::main()
}

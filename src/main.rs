mod cli;
mod conflicts;
mod diff;
mod document;
mod evolve;
mod exchange;
#[cfg(test)]
#[path = "../tests/cli/generated.rs"]
mod generated;
mod html;
#[cfg(any(feature = "model", feature = "serve"))]
mod http;
mod library;
mod lint;
mod live;
mod load;
mod policy;
mod release;
mod replay;
mod report;
mod run;
mod search;
#[cfg(feature = "serve")]
mod serve;
#[cfg(unix)]
mod signals;
mod skill;
mod text;
mod trace;

fn main() -> std::process::ExitCode {
    cli::main()
}

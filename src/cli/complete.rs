//! Answers a shell that asks what may come next, with the names and versions of the library at hand.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::CompleteEnv;
use clap_complete::engine::{ArgValueCompleter, CompletionCandidate};

use crate::library::{Config, Layout, Library};

/// Set by the scripts, to the shell's name, when they call the binary back.
pub const VARIABLE: &str = "SKILLBOOK_COMPLETE";

/// Ends the process if a shell was asking.
pub fn answer_shell() {
    CompleteEnv::with_factory(super::Cli::command).var(VARIABLE).complete();
}

/// `NAME`.
pub fn names() -> ArgValueCompleter {
    completer(|library, _| library.names().map(String::from).collect())
}

/// `NAME`, and `NAME@VERSION` once the name is whole.
pub fn versions() -> ArgValueCompleter {
    completer(|library, typed| {
        let name = typed.split('@').next().unwrap_or_default();
        let versions = library.name_of(name).map_or(&[][..], |name| library.versions_of(name));
        let labels = versions.iter().map(|definition| format!("{name}@{}", definition.version));
        library.names().map(String::from).chain(labels).collect()
    })
}

/// `VERSION`, of the skill named earlier on the line.
pub fn versions_of_named_skill() -> ArgValueCompleter {
    completer(|library, _| {
        let named = words().into_iter().skip(2).rev().find_map(|word| Some(library.target(&word).ok()?.0));
        let versions = named.map_or(&[][..], |name| library.versions_of(name));
        versions.iter().map(|definition| definition.version.to_string()).collect()
    })
}

fn completer(candidates: fn(&Library, &str) -> Vec<String>) -> ArgValueCompleter {
    ArgValueCompleter::new(move |typed: &OsStr| {
        let typed = typed.to_string_lossy();
        let all = library().map(|library| candidates(&library, &typed)).unwrap_or_default();
        // Some shells paste a candidate into the line unquoted, so a name that is not a plain word is not offered.
        let plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_-.@+".contains(c));
        all.into_iter().filter(|word| word.starts_with(&*typed) && plain(word)).map(CompletionCandidate::new).collect()
    })
}

/// The line being completed.
fn words() -> Vec<String> {
    env::args_os().map(|word| word.to_string_lossy().into_owned()).skip_while(|word| word != "--").skip(1).collect()
}

fn library() -> Option<Library> {
    let words = words();
    let separate = words.windows(2).find(|pair| pair[0] == "-L" || pair[0] == "--library").map(|pair| &*pair[1]);
    let given = separate.or_else(|| words.iter().find_map(|word| word.strip_prefix("--library=")));
    let folder = given.map(PathBuf::from).or_else(|| env::var_os("SKILLBOOK_LIBRARY").map(PathBuf::from));
    Library::open_with(Layout::find(folder.as_deref()).ok()?, Config::default()).ok()
}

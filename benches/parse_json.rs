//! The yardstick for `lint`: reads and parses every JSON file under a folder, on one thread, and keeps nothing.

use std::error::Error;
use std::path::Path;
use std::{env, fs, hint};

fn parse_all(folder: &Path) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            parse_all(&path)?;
        } else if path.extension().is_some_and(|extension| extension == "json") {
            hint::black_box(serde_json::from_slice::<serde_json::Value>(&fs::read(path)?)?);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    parse_all(env::args_os().nth(1).ok_or("name a folder")?.as_ref())
}

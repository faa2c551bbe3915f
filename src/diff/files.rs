//! The scripts and references that are bundled with a SKILL.md.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Level::{Major, Minor};
use super::{Changes, instructions};
use crate::library::{Definition, hash};
use crate::report::Result;
use crate::report::phrase::quote;

pub(super) fn diff(before: &Definition, after: &Definition, found: &mut Changes) -> Result<()> {
    let (old, new) = (before.bundled_files()?, after.bundled_files()?);
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (path, contents) = (format!("files/{name}"), [old.get(name), new.get(name)]);
        let (level, verb) = match contents {
            [old, new] if old == new => continue,
            [Some(old), Some(new)] if name.ends_with(".md") => {
                let first = found.0.len();
                instructions::diff_markdown(&path, &String::from_utf8_lossy(old), &String::from_utf8_lossy(new), found);
                found.0[first..].iter_mut().for_each(|it| it.message = format!("{}: {}", quote(name), it.message));
                continue;
            }
            [Some(_), Some(_)] => (Minor, "changes"),
            [Some(_), None] => (Major, "removes"),
            [None, _] => (Minor, "adds"),
        };
        let [old, new] = contents.map(|content| Value::from(content.map(|bytes| hash::of_bytes(bytes))));
        found.add(level, path, old, new, format!("{verb} the file {}", quote(name)));
    }
    Ok(())
}

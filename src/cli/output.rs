//! Results go to stdout; warnings and progress go to stderr.

use std::borrow::Borrow;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use comfy_table::{Attribute, Cell, ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::json::{self, Output};
use crate::report::text::{self, printable};
use crate::report::{Error, Result, Severity};

/// Work on fewer items than this is over before a bar could be read.
const LONG_WORK: usize = 2000;

static READER_HAS_LEFT: AtomicBool = AtomicBool::new(false);

/// Styled text; colour is dropped where the stream or `NO_COLOR` says so.
pub fn print(text: &str) -> Result<()> {
    // A stream that strips colour itself writes each piece between two styles apart.
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        return print_raw(&anstream::adapter::strip_str(text).to_string());
    }
    written(anstream::stdout().write_all(text.as_bytes()))
}

/// Text for a program, exactly as it is.
pub fn print_raw(text: &str) -> Result<()> {
    written(io::stdout().write_all(text.as_bytes()))
}

pub fn print_json(result: &impl Output) -> Result<()> {
    print_raw(&json::pretty(result)?)
}

/// A reader that has seen enough, such as `head`, is no fault and does not change the verdict.
fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Ok(()) => {}
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => READER_HAS_LEFT.store(true, Ordering::Relaxed),
        Err(cause) => return Err(Error::new(format!("cannot print: {cause}"))),
    }
    Ok(())
}

/// Whether a print has found stdout closed. A command that streams stops then, since its input may have no end.
pub fn reader_has_left() -> bool {
    READER_HAS_LEFT.load(Ordering::Relaxed)
}

pub fn eprint(text: &str) {
    // With stderr gone there is nowhere left to complain.
    anstream::stderr().write_all(text.as_bytes()).ok();
}

pub fn warn(warning: &Error) {
    eprint(&text::error(Severity::Warning, warning));
}

pub fn warn_all(warnings: impl IntoIterator<Item = impl Borrow<Error>>) {
    for warning in warnings {
        warn(warning.borrow());
    }
}

/// Prints an error on stderr. It does not end the command.
pub fn error(error: &Error) {
    eprint(&text::error(Severity::Error, error));
}

/// A table without borders that fits the terminal. Cells are plain text, made printable here.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.map(|title| Cell::new(title).add_attribute(Attribute::Bold)));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt() + "\n"
}

/// A bar that shows only for long work, and only in a terminal.
pub fn progress(items: usize, doing: &'static str) -> ProgressBar {
    if items >= LONG_WORK { slow_progress(items, doing) } else { ProgressBar::hidden() }
}

/// A bar for items that each take a while.
pub fn slow_progress(items: usize, doing: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(items as u64).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}

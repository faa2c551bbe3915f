//! Scripts that put spaces between their words, and those that do not.

use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Spaced,
    /// Chinese, Japanese, Thai and their neighbours; also Korean, which joins particles to its words.
    Unspaced,
}

impl Script {
    /// `None` for punctuation, symbols and spaces.
    pub fn of(c: char) -> Option<Self> {
        match c as u32 {
            0..0x80 => c.is_ascii_alphanumeric().then_some(Self::Spaced),
            0x4e00..=0x9fff => Some(Self::Unspaced),
            _ if !c.is_alphanumeric() && !is_combining_mark(c) => None,
            0xe00..=0xfff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3005..=0x4dbf => Some(Self::Unspaced),
            0xac00..=0xd7af | 0xf900..=0xfaff | 0x20000..=0x3ffff => Some(Self::Unspaced),
            _ => Some(Self::Spaced),
        }
    }
}

/// The words of spaced scripts and the unbroken runs of unspaced ones, in order.
pub fn runs(text: &str) -> impl Iterator<Item = (Script, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (start, script) = rest.char_indices().find_map(|(at, c)| Some((at, Script::of(c)?)))?;
        let from = &rest[start..];
        let length = from.find(|c| Script::of(c) != Some(script)).unwrap_or(from.len());
        let (run, after) = from.split_at(length);
        rest = after;
        Some((script, run))
    })
}

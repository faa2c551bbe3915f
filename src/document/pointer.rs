use std::fmt;

use serde::{Deserialize, Serialize};

/// The keys and indexes that lead to a value, spelt as in RFC 6901: `/steps/0/tool`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pointer(String);

impl Pointer {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn key(&self, key: &str) -> Self {
        let mut text = String::with_capacity(self.0.len() + key.len() + 1);
        text.push_str(&self.0);
        text.push('/');
        if key.contains(['~', '/']) {
            text.push_str(&key.replace('~', "~0").replace('/', "~1"));
        } else {
            text.push_str(key);
        }
        Self(text)
    }

    pub fn index(&self, index: usize) -> Self {
        self.key(&index.to_string())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.into()))
    }
}

/// From RFC 6901 text, for fixed places such as `/triggers/keywords`.
impl From<&'static str> for Pointer {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

/// As people say it: `steps[0].tool`.
impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.split('/').skip(1).enumerate() {
            if segment.parse::<usize>().is_ok() {
                write!(f, "[{segment}]")?;
            } else {
                let dot = if position == 0 { "" } else { "." };
                write!(f, "{dot}{}", segment.replace("~1", "/").replace("~0", "~"))?;
            }
        }
        Ok(())
    }
}

/// A pointer kept on the stack during a walk, so that only a fault pays for an allocation.
#[derive(Clone, Copy)]
pub(super) enum Trail<'a> {
    Start(&'a Pointer),
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl Trail<'_> {
    pub fn pointer(&self) -> Pointer {
        match *self {
            Self::Start(start) => start.clone(),
            Self::Key(parent, key) => parent.pointer().key(key),
            Self::Index(parent, index) => parent.pointer().index(index),
        }
    }
}

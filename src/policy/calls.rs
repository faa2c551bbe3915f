//! A session's calls by number. The earlier ones may lie in an archive, unread until a rule looks at them.

use std::fmt::Debug;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use super::Call;

/// The start of a history, packed. It lets a new process judge a call without reading all that came before.
pub trait Archive: Debug + Send + Sync {
    fn call_count(&self) -> usize;
    fn call(&self, number: usize) -> Call;
    /// What the history's index had under this key.
    fn numbers(&self, key: u64) -> &[usize];
}

#[derive(Debug, Clone, Default)]
pub struct Calls {
    /// Empty for a call that is still only in the archive.
    slots: Vec<OnceLock<Box<Call>>>,
    pub(super) archive: Option<Arc<dyn Archive>>,
}

impl Calls {
    pub(super) fn archived(archive: Arc<dyn Archive>) -> Self {
        Self { slots: vec![OnceLock::new(); archive.call_count()], archive: Some(archive) }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, number: usize) -> Option<&Call> {
        let slot = self.slots.get(number)?;
        match &self.archive {
            Some(archive) => Some(slot.get_or_init(|| Box::new(archive.call(number)))),
            None => self.unpacked(number),
        }
    }

    /// The call, if it is already in memory. This never reads the archive.
    pub fn unpacked(&self, number: usize) -> Option<&Call> {
        self.slots.get(number)?.get().map(Box::as_ref)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Call> + ExactSizeIterator {
        (0..self.len()).map(|number| &self[number])
    }

    pub fn to_vec(&self) -> Vec<Call> {
        self.iter().cloned().collect()
    }

    pub(super) fn push(&mut self, call: Call) {
        self.slots.push(OnceLock::from(Box::new(call)));
    }

    pub(super) fn get_mut(&mut self, number: usize) -> Option<&mut Call> {
        self.get(number)?;
        self.slots[number].get_mut().map(Box::as_mut)
    }
}

impl Index<usize> for Calls {
    type Output = Call;

    fn index(&self, number: usize) -> &Call {
        self.get(number).expect("a call's number comes from its own history")
    }
}

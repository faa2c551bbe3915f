//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One request that panicked must not take the others with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! An orderly end: take no more requests, and finish those in hand.

use tokio::sync::watch;

#[derive(Default)]
pub struct Shutdown {
    has_begun: watch::Sender<bool>,
    /// Has a receiver for each piece of work in hand.
    work: watch::Sender<()>,
}

/// The server does not end while one of these lives.
#[derive(Clone)]
pub struct InHand {
    _counted: watch::Receiver<()>,
}

impl Shutdown {
    pub fn begin(&self) {
        self.has_begun.send_replace(true);
    }

    pub fn has_begun(&self) -> bool {
        *self.has_begun.borrow()
    }

    pub async fn begun(&self) {
        self.has_begun.subscribe().wait_for(|has_begun| *has_begun).await.ok();
    }

    pub fn hold(&self) -> InHand {
        InHand { _counted: self.work.subscribe() }
    }

    pub async fn nothing_in_hand(&self) {
        self.work.closed().await;
    }
}

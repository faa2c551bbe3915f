//! The tools that a server last listed. They stay while it is down, so that names do not shift.

use std::sync::Arc;

use rmcp::model::Tool;
use tokio::sync::watch;

pub struct ListedTools {
    tools: watch::Sender<Arc<Vec<Tool>>>,
    /// Shared by all the servers.
    changes: watch::Sender<()>,
}

impl ListedTools {
    pub fn new(changes: watch::Sender<()>) -> Self {
        Self { tools: watch::Sender::default(), changes }
    }

    pub fn current(&self) -> Arc<Vec<Tool>> {
        Arc::clone(&self.tools.borrow())
    }

    pub fn replace(&self, tools: Vec<Tool>) {
        if **self.tools.borrow() != tools {
            self.tools.send_replace(Arc::new(tools));
            self.changes.send_replace(());
        }
    }
}

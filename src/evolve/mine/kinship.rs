//! How alike the requests of two sequences with the same side effects must be, for both to do one job.

use crate::text::SAME_REQUEST;

/// Requests that have next to nothing in common are below this.
const RELATED: f64 = 0.15;
/// Twice that: they share their subject. Chosen on agentdojo, where results barely move between 0.15 and 0.5.
const SAME_SUBJECT: f64 = 0.3;

/// The least likeness at which two sequences do one job.
#[derive(Clone, Copy)]
pub struct Kinship {
    /// For the same tools in another order.
    pub same_tools: f64,
    pub other_tools: f64,
}

/// What a log's requests are like.
#[derive(Clone, Copy)]
pub enum RequestKind {
    /// The same few come again and again, so their words tell jobs apart.
    Recurring,
    /// Each is one message in the user's own words.
    Varied,
    /// Each opens a conversation, which may end anywhere. What was done says more than what was first asked.
    Openings,
}

impl RequestKind {
    /// The terms of each pass. A later pass gets the sequences that are still in no flow.
    pub fn passes(self, has_side_effects: bool) -> Vec<Kinship> {
        let terms = |same_tools, other_tools| Kinship { same_tools, other_tools };
        match self {
            Self::Recurring => vec![terms(SAME_REQUEST, SAME_REQUEST), terms(RELATED, SAME_SUBJECT)],
            Self::Openings if has_side_effects => vec![terms(0.0, 0.0)],
            Self::Openings | Self::Varied => vec![terms(RELATED, SAME_REQUEST)],
        }
    }
}

//! The terms that a library uses, how telling each is, and the vectors made of them.

use super::model::Embedding;
use super::sparse::{Cell, Sum};
use super::store::{Array, stored};
use super::terms::{Term, TermKind};

// Examples show how users put things, so there even small words tell skills apart. In descriptions they are noise.
// To change either, run the `routing` benchmark before and after: it has libraries with no examples and with many.
const COMMON_WORD_WEIGHT: ByRichness = ByRichness { with_no_examples: 0.3, added_by_examples: 0.6 };
const RARITY_STEEPNESS: ByRichness = ByRichness { with_no_examples: 1.15, added_by_examples: -0.35 };

/// A value that moves as a library gains examples.
struct ByRichness {
    with_no_examples: f32,
    added_by_examples: f32,
}

impl ByRichness {
    fn at(&self, richness: f32) -> f32 {
        self.with_no_examples + self.added_by_examples * richness
    }
}

/// By [`TermKind`]. A word has many pieces, so each counts for less.
const KIND_WEIGHTS: [f32; 4] = [1.0, 1.0, 0.8, 0.6];

const VACANT: u32 = u32::MAX;

pub type Counts = Vec<(Term, u32)>;

pub struct Vocabulary {
    /// An open-addressed table of ids, at most half full.
    slots: Array<u32>,
    terms: Array<Term>,
    weights: Array<f32>,
    /// The rarity of a term that no skill has.
    unseen: f32,
    /// The weight of a common word.
    common: f32,
}

stored!(Vocabulary { slots, terms, weights, unseen, common });

/// A text as the index sees it.
pub struct TextVector {
    /// Words, pairs and pieces, with a length of 1 if the library knows them all.
    pub wording: Vec<Cell>,
    /// Words, with weights that add up to 1 if the library knows them all.
    pub keywords: Vec<Cell>,
    pub embedding: Embedding,
}

impl TextVector {
    pub fn parts(&self) -> [&[Cell]; 2] {
        [&self.wording, &self.keywords]
    }
}

impl Vocabulary {
    /// From each skill's texts. `richness` says how well the library's skills are provided with examples.
    pub fn new<'a>(skills: &[Vec<Counts>], others: impl Iterator<Item = &'a Counts>, richness: f32) -> Self {
        let mut table = TermTable { slots: vec![VACANT; 1024], terms: Vec::new() };
        let mut spreads = Vec::<Spread>::new();
        let mut ids = Vec::new();
        for texts in skills {
            ids.clear();
            ids.extend(texts.iter().flatten().map(|(term, _)| Cell { id: table.intern(*term), weight: 1.0 }));
            spreads.resize(table.terms.len(), Spread::default());
            let mut holders = Sum::new(table.terms.capacity());
            holders.add(&ids, 1.0);
            for Cell { id, weight } in holders.take() {
                spreads[id as usize].add_skill(weight);
            }
        }
        for (term, _) in others.flatten() {
            table.intern(*term);
        }
        spreads.resize(table.terms.len(), Spread::default());

        let common = COMMON_WORD_WEIGHT.at(richness);
        let steepness = RARITY_STEEPNESS.at(richness);
        let rarity = |holders: f32| (((skills.len() + 1) as f32 / (holders + 1.0)).ln() + 1.0).powf(steepness);
        let weight = |(term, spread): (&Term, Spread)| base_weight(*term, common) * rarity(spread.holders());
        let weights: Vec<f32> = table.terms.iter().zip(spreads).map(weight).collect();
        Self {
            slots: table.slots.into(),
            terms: table.terms.into(),
            weights: weights.into(),
            unseen: rarity(0.0),
            common,
        }
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    pub fn id(&self, term: Term) -> Option<u32> {
        Some(self.slots[slot_of(&self.slots, &self.terms, term)]).filter(|id| *id != VACANT)
    }

    pub fn term(&self, id: u32) -> Term {
        self.terms[id as usize]
    }

    /// How telling a term is, whether or not some skill has it.
    pub fn weight(&self, term: Term) -> f32 {
        match self.id(term) {
            Some(id) => self.weights[id as usize],
            None => base_weight(term, self.common) * self.unseen,
        }
    }

    pub fn vector(&self, counts: &Counts, embedding: &Embedding) -> TextVector {
        let slots = &*self.slots;
        let terms = &*self.terms;
        let weights = &*self.weights;
        let mut vector = TextVector {
            wording: Vec::with_capacity(counts.len()),
            keywords: Vec::new(),
            embedding: embedding.clone(),
        };
        let mut keyword_total = 0.0;
        let mut squares = 0.0;

        // Most terms are in their first slot. Fetching those in a loop with no branch lets the cache misses overlap.
        let first_ids: Vec<_> = counts.iter().map(|(term, _)| slots[term.hash() & (slots.len() - 1)]).collect();
        let firsts: Vec<_> = first_ids.into_iter().map(|id| (id, terms.get(id as usize).copied())).collect();
        for (&(term, count), (first_id, first)) in counts.iter().zip(firsts) {
            let id = if first == Some(term) { first_id } else { slots[slot_of(slots, terms, term)] };
            let known = weights.get(id as usize).copied();
            let mut weight = known.unwrap_or_else(|| base_weight(term, self.common) * self.unseen);
            if count > 1 {
                weight *= 1.0 + (count as f32).ln();
            }
            let part = if term.kind() == TermKind::Keyword {
                keyword_total += weight;
                &mut vector.keywords
            } else {
                squares += weight * weight;
                &mut vector.wording
            };
            if known.is_some() {
                part.push(Cell { id, weight });
            }
        }

        // The floor keeps a text of a few empty words from counting as fully matched.
        let keyword_total = f32::max(keyword_total, self.unseen);
        for cell in &mut vector.keywords {
            cell.weight /= keyword_total;
        }
        let length = f32::sqrt(squares);
        for cell in &mut vector.wording {
            cell.weight /= length;
        }
        vector
    }
}

/// How the texts that hold one term are spread over the skills.
#[derive(Clone, Copy, Default)]
struct Spread {
    texts: f32,
    /// The sum of the squares of each skill's number of texts.
    squares: f32,
}

impl Spread {
    fn add_skill(&mut self, texts: f32) {
        self.texts += texts;
        self.squares += texts * texts;
    }

    /// A term that one skill uses throughout and another once has little more than one holder.
    fn holders(self) -> f32 {
        self.texts * self.texts / self.squares.max(1.0)
    }
}

fn base_weight(term: Term, common: f32) -> f32 {
    KIND_WEIGHTS[term.kind() as usize] * [1.0, common.sqrt(), common][term.common_halves()]
}

/// Where the term is, or where it would go.
fn slot_of(slots: &[u32], terms: &[Term], term: Term) -> usize {
    let mask = slots.len() - 1;
    let mut slot = term.hash() & mask;
    while slots[slot] != VACANT && terms[slots[slot] as usize] != term {
        slot = (slot + 1) & mask;
    }
    slot
}

struct TermTable {
    slots: Vec<u32>,
    terms: Vec<Term>,
}

impl TermTable {
    fn intern(&mut self, term: Term) -> u32 {
        if 2 * self.terms.len() >= self.slots.len() {
            self.slots = vec![VACANT; 2 * self.slots.len()];
            for (id, known) in self.terms.iter().enumerate() {
                let slot = slot_of(&self.slots, &self.terms, *known);
                self.slots[slot] = id as u32;
            }
        }
        let slot = slot_of(&self.slots, &self.terms, term);
        if self.slots[slot] == VACANT {
            self.slots[slot] = self.terms.len() as u32;
            self.terms.push(term);
        }
        self.slots[slot]
    }
}

//! Ranks a message by its request as a whole, by each of its parts, and by what was set aside.

use super::calibrate;
use super::decide::{Basis, Contestant, order};
use super::message::{MessageReading, RequestPart};
use super::phrases::Occurrence;
use super::ranker::{Message, Ranker};
use super::retrieve::TextOrigin;

/// The share of its similarity that a part keeps, since a short text resembles a skill more easily than a long one.
/// Fitted on the seen half of `benches/messages` and on the public sets.
const ASKING_PART: f32 = 0.85;
const OTHER_PART: f32 = 0.7;

/// From this many parts and this many bytes on, a message is a story, whose keywords may be said in passing.
const STORY_PARTS: usize = 4;
const STORY_BYTES: usize = 150;

/// How many skills each ranking gives at least, so that the first result does not depend on how many are shown.
const COMBINED: usize = 8;

impl RequestPart {
    pub(super) fn weight(&self) -> f32 {
        if self.asks { ASKING_PART } else { OTHER_PART }
    }
}

impl Ranker {
    /// The best `top_k` skills that match at all, the one that takes the input first.
    pub fn rank(&self, message: &Message, top_k: usize) -> Vec<Contestant<'_>> {
        let reading = &message.reading;
        if message.parts.is_empty() && message.whole.is_none() {
            return self.rank_passage(message, &message.request, &reading.keywords, TextOrigin::Input, top_k);
        }
        let count = top_k.max(COMBINED);
        let winners: Vec<_> = (0..message.parts.len()).filter_map(|part| self.winner_of(message, part)).collect();
        let keywords = self.meant_keywords(message, &winners);
        let mut candidates = self.rank_passage(message, &message.request, &keywords, TextOrigin::Input, count);

        let named = self.index.keywords.among(&keywords);
        let ceiling = if is_story(reading) { None } else { Ceiling::of(&candidates, &winners) };
        for winner in winners {
            let similarity = match &ceiling {
                Some(ceiling) => ceiling.limit(&winner),
                None => winner.similarity,
            };
            let score = calibrate::score(similarity, self.index.pivot);
            let keyword = named.of(winner.skill as u32);
            keep_better(&mut candidates, Contestant { similarity, score, keyword, ..winner });
        }

        if let Some(whole) = &message.whole {
            let with_asides = self.rank_passage(message, whole, &keywords, TextOrigin::Input, count);
            self.weigh_asides(reading, with_asides, &mut candidates);
        }
        order(&mut candidates);
        candidates.truncate(top_k);
        candidates
    }

    /// Changes the request's ranking by that of the whole message, with what was set aside.
    fn weigh_asides<'a>(
        &'a self,
        reading: &MessageReading,
        whole: Vec<Contestant<'a>>,
        candidates: &mut Vec<Contestant<'a>>,
    ) {
        let takers = self.index.usage.takers(reading);
        let refused_by_name = self.index.keywords.among(&reading.refused_keywords);
        for with_asides in whole {
            let skill = with_asides.skill as u32;
            let with_asides = Contestant { basis: Basis::Whole, ..with_asides };
            if takers.binary_search(&skill).is_ok() {
                keep_better(candidates, with_asides);
            } else if let Some(candidate) = candidates.iter_mut().find(|known| known.skill == with_asides.skill) {
                // The rest of the message may still ask for the skill: "don't refund my card, credit my account".
                let is_asked_for = candidate.keyword.is_some() || candidate.score > with_asides.score;
                candidate.is_refused = refused_by_name.of(skill).is_some() && !is_asked_for;
            } else if reading.refusals().next().is_some() {
                // The skill is still shown, because the rules can mistake a request for a refusal.
                candidates.push(Contestant { is_refused: with_asides.keyword.is_none(), ..with_asides });
            }
        }
    }

    /// The skill that is nearest to one part, if it has examples. A few words can't be judged against a description.
    fn winner_of(&self, message: &Message, at: usize) -> Option<Contestant<'_>> {
        let part = &message.reading.parts[at];
        // A part of a story that asks for nothing gets no bonus for its keywords.
        let keywords = if part.asks || !is_story(&message.reading) { message.reading.keywords_in(part) } else { &[] };
        let ranked = self.rank_passage(message, &message.parts[at], keywords, TextOrigin::Input, COMBINED);
        let best = nearest(&ranked).filter(|best| self.index.usage.has_examples(best.skill))?.clone();
        let similarity = best.similarity * part.weight();
        Some(Contestant {
            similarity,
            score: calibrate::score(similarity, self.index.pivot),
            basis: Basis::Part(at),
            ..best
        })
    }

    /// The message's keywords, without those that a story says in passing.
    ///
    /// Keywords are dropped only if some part clearly asks for a skill. A keyword stays if its own clause asks for
    /// something, or if one of its skills is clearly asked for or has no examples.
    fn meant_keywords(&self, message: &Message, winners: &[Contestant]) -> Vec<Occurrence> {
        let reading = &message.reading;
        let mut keywords = reading.keywords.clone();
        let clear_winners = winners.iter().filter(|winner| is_clear(winner, reading));
        let clear: Vec<_> = clear_winners.map(|winner| winner.skill as u32).collect();
        if !is_story(reading) || clear.is_empty() {
            return keywords;
        }
        let is_in_passing = |skill: &u32| self.index.usage.has_examples(*skill as usize) && !clear.contains(skill);
        keywords.retain(|keyword| {
            is_in_asking_clause(keyword, reading) || !self.index.keywords.owners(keyword).iter().all(is_in_passing)
        });
        keywords
    }
}

/// Whether a part's winner reaches its threshold, or has a keyword in a part that asks.
fn is_clear(winner: &Contestant, reading: &MessageReading) -> bool {
    let part_asks = matches!(winner.basis, Basis::Part(at) if reading.parts[at].asks);
    winner.score >= winner.threshold || winner.keyword.is_some() && part_asks
}

/// A keyword that is in no part gets the benefit of the doubt.
fn is_in_asking_clause(keyword: &Occurrence, reading: &MessageReading) -> bool {
    let around = reading.parts.iter().filter(|part| part.span.contains(&keyword.span.start));
    around.min_by_key(|part| part.span.len()).is_none_or(|clause| clause.asks)
}

/// A short message is best judged whole. Its parts may add skills, but not outdo the one that is best for all of it.
struct Ceiling {
    skill: usize,
    similarity: f32,
}

impl Ceiling {
    fn of(whole: &[Contestant], winners: &[Contestant]) -> Option<Self> {
        let best = nearest(whole)?;
        let own_parts = winners.iter().filter(|winner| winner.skill == best.skill);
        Some(Self {
            skill: best.skill,
            similarity: own_parts.map(|part| part.similarity).fold(best.similarity, f32::max),
        })
    }

    fn limit(&self, winner: &Contestant) -> f32 {
        const JUST_BELOW: f32 = 0.97;
        winner.similarity.min(if winner.skill == self.skill { self.similarity } else { JUST_BELOW * self.similarity })
    }
}

/// By score alone, among those not excluded.
fn nearest<'a, 'b>(candidates: &'a [Contestant<'b>]) -> Option<&'a Contestant<'b>> {
    candidates.iter().filter(|candidate| candidate.exclusion.is_none()).min_by(|a, b| b.score.total_cmp(&a.score))
}

fn is_story(reading: &MessageReading) -> bool {
    reading.parts.len() >= STORY_PARTS && reading.request.len() >= STORY_BYTES
}

fn keep_better<'a>(candidates: &mut Vec<Contestant<'a>>, new: Contestant<'a>) {
    match candidates.iter_mut().find(|old| old.skill == new.skill) {
        Some(old) if old.score < new.score => *old = new,
        Some(_) => {}
        None => candidates.push(new),
    }
}

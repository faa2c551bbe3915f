//! How English refuses.

use super::{PlaceInClause, RuleMatch};
use crate::search::message::cues::{after, before, ends, has, position, skip, skip_back, starts};
use crate::text::span_in;

const NOT: &str = "don't|dont|do not|didn't|didnt|did not|won't|wont|will not|wouldn't|wouldnt|would not|haven't|havent|\
    have not|wasn't|wasnt|not|never|no longer";
const DO_NOT: &str = "don't|dont|do not";
const FILLERS: &str = "really|actually|even|ever|just|still|also|honestly|certainly|definitely|simply|now|be|quite";
const AUXILIARIES: &str = "am|are|was|were|have|had|do|will|would|m|ve|d|re|ll|'";
const LEAD_INS: &str = "please|pls|plz|and|so|but|then|no|ok|okay|well|oh|wait|hi|hey|kindly|sorry|thanks";

/// After a "not", these say what the writer has no wish for.
const WISHES: &str = "want|wanna|wanted|wanting|need|needing|wish|require|ask for|ask to|ask you to|asked for|asked to|\
    asked you to|asking|request|requested|requesting|looking for|looking to|interested in|trying to|after|here to|\
    here for|here about|writing to|calling to|going to|gonna|plan to|planning|intend to|care about|care for|\
    bother|worried about|fussed about|complaining|said|say";

/// These refuse what follows them, wherever they stand.
const OUTRIGHT: &str = "no need|instead of|rather than|rather not|prefer not|decided not|decided against|never mind|\
    nevermind|not about|isn't about|isnt about|not that|nothing to do with|no interest in|no intention of|no desire|\
    not necessary to|no problem with|no problems with|no issue with|no issues with|nothing wrong with";
const UNWANTED: &str = "not needed|not necessary|not required|not wanted|isn't needed|isn't necessary|isn't required|\
    no longer needed|no longer necessary|no longer required|won't be necessary|won't be needed|not what i want|\
    isn't what i want|not what i need|isn't what i need|not the problem|isn't the problem|not the issue|isn't the issue";

/// "Don't" before these is no order: "don't know how", "don't forget to".
const NOT_ORDERS: &str = "know|understand|see|have|get|think|like|love|remember|recall|recognize|recognise|believe|\
    forget|let me forget|mind|care|feel|seem|work|fit|match|you|u|i|we|they";

/// Nobody asks for these, so not wanting them is a complaint: "I don't want to pay this fee".
const HARDSHIPS: &str = "wait|pay|lose|miss|forget|be|get charged|have to|keep|spend|risk|receive|hear|see";
const POINTERS: &str = "this|that|these|those|it|them|my|our";

/// To deny one of these is to say that nothing is wrong.
const TROUBLES: &str = "broken|damaged|faulty|defective|cracked|late|delayed|overdue|lost|stolen|missing|wrong";

/// A refusal stops before these, even with no comma.
const NEXT_THOUGHT: &str = "just|only|i|i'd|we|can you|could you|please|pls|plz|so|and|instead|since|as|until|unless|if|\
    where|when|what|how|why|give me|tell me|send me|get me|let me";
const CONTRASTS: &str = "just|only|but|i just|i only|i want|i need|i'd|i would|give me|please|thanks|thank you";

/// `word` is the first word of `place.rest`.
pub fn refusal<'a>(word: &str, place: PlaceInClause<'a>) -> Option<RuleMatch<'a>> {
    // No rule starts with any other word.
    match word {
        "no" | "not" | "never" | "nothing" | "do" | "don" | "dont" | "did" | "didn" | "didnt" | "will" | "won"
        | "wont" | "would" | "wouldn" | "wouldnt" | "have" | "haven" | "havent" | "isn" | "isnt" | "wasn" | "wasnt"
        | "aren" | "arent" | "instead" | "rather" | "prefer" | "decided" | "nevermind" | "forget" | "skip"
        | "without" | "changed" => {}
        _ => return None,
    }
    // "Why not refund it?" and "if you don't ship it" refuse nothing.
    if has(place.before, "why|if|unless|whether") {
        return None;
    }
    [unwanted, outright, no_wish, order, denied_trouble, contrast].into_iter().find_map(|rule| rule(place))
}

/// The refusal that starts here and takes in `rest`, as far as the next thought.
fn refusing<'a>(place: PlaceInClause<'a>, rest: &'a str) -> RuleMatch<'a> {
    let rest = skip(rest, "to|for|you to");
    let object = rest[..position(rest, NEXT_THOUGHT).unwrap_or(rest.len())].trim_end();
    // "To be refunded" is something that one asks for, and "to be charged" is not.
    let is_passive = after(object, "be").is_some_and(|rest| !starts(rest, "charged|billed|left|kept"));
    let object = if starts(object, HARDSHIPS) && !is_passive { &object[..0] } else { object };
    RuleMatch { first: place.rest, last: object, object, needs_keyword: starts(object, POINTERS) }
}

/// "An invoice is not needed."
fn unwanted(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let rest = after(place.rest, UNWANTED)?;
    let object = skip_back(place.before, "is|are|s|'");
    // "The lamp is not what I want" is about goods, and "a refund is not what I want" is not.
    let is_about_goods =
        (starts(object, POINTERS) || has(place.rest, "what")) && !starts(skip(object, LEAD_INS), "a|an");
    let found = RuleMatch { first: object, last: &rest[..0], object, needs_keyword: false };
    (!is_about_goods && !starts(rest, "to")).then_some(found)
}

/// "Instead of a refund", "forget the voucher", "without cancelling".
fn outright(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let opens = skip(place.before, LEAD_INS).is_empty() || ends(place.before, "just");
    if opens && let Some(rest) = after(place.rest, "forget about|forget the|skip the") {
        return Some(RuleMatch { needs_keyword: true, ..refusing(place, rest) });
    }
    let is_action = |rest: &&str| rest.split(' ').next().is_some_and(|word| word.ends_with("ing"));
    let undone = || after(place.rest, "without|changed my mind about").filter(is_action);
    let rest = after(place.rest, OUTRIGHT).or_else(undone)?;
    let found = refusing(place, rest);
    // "I got red instead of blue" tells what went wrong.
    Some(RuleMatch { needs_keyword: found.needs_keyword || starts(place.rest, "instead of|without|changed"), ..found })
}

/// "I don't want a refund", "not looking to return it".
fn no_wish(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let rest = skip(after(place.rest, NOT)?, FILLERS);
    let rest = skip(after(rest, "think i|think we").unwrap_or(rest), FILLERS);
    let wish = after(rest, WISHES)?;
    let subject = skip_back(skip_back(skip_back(place.before, FILLERS), AUXILIARIES), FILLERS);
    // The wish must be the writer's own: its subject is "I" or "we", or is left out.
    let before_subject = match before(subject, "i|im|ive|we") {
        Some(before_subject) => before_subject,
        None if skip(subject, LEAD_INS).is_empty() => subject,
        None => return None,
    };
    let found = refusing(place, skip(wish, "i want|i wanted|to|for|about"));
    // "I don't want a broken lamp" and "I wouldn't need it if" are complaints.
    let is_trouble =
        starts(rest, "want|wanted|need") && starts(skip(found.object, "a|an|another|the|it to be"), TROUBLES);
    if is_trouble || starts(place.rest, "would|wouldn|wouldnt") && has(wish, "if") {
        return None;
    }
    // What the writer never asked for may be the very trouble: "I didn't request this payment".
    let is_past = starts(place.rest, "didn't|didnt|did not|never|haven't|havent|have not");
    let first = if before_subject.len() < subject.len() { &subject[before_subject.len()..] } else { place.rest };
    Some(RuleMatch { first, needs_keyword: found.needs_keyword || is_past, ..found })
}

/// "Please don't cancel it."
fn order(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    if ends(place.before, "can you|could you|can we|please|let's|lets")
        && let Some(rest) = after(place.rest, "not")
    {
        return (!starts(rest, NOT_ORDERS)).then(|| refusing(place, rest));
    }
    let rest = skip(after(place.rest, DO_NOT)?, FILLERS);
    let opens = skip(skip_back(place.before, FILLERS), LEAD_INS).is_empty() || ends(place.before, "please|pls|plz|and");
    (opens && !starts(rest, NOT_ORDERS)).then(|| refusing(place, skip(rest, "worry about")))
}

/// "It isn't damaged", "nothing is lost or late".
fn denied_trouble(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let denial = "not|isn't|isnt|wasn't|wasnt|aren't|arent|nothing is|nothing's|nothing was|nothing";
    let rest = skip(after(place.rest, denial)?, FILLERS);
    let mut end = after(rest, TROUBLES)?;
    while let Some(next) = after(end, "or|nor").and_then(|rest| after(rest, TROUBLES)) {
        end = next;
    }
    let object = rest[..rest.len() - end.len()].trim_end();
    let has_subject = place.before.split_whitespace().count() <= 3;
    Some(RuleMatch {
        first: if has_subject { place.before } else { place.rest },
        last: object,
        object,
        needs_keyword: false,
    })
}

/// "An exchange, not a refund", "no voucher, just my money".
fn contrast(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    const MOST_WORDS: usize = 4;
    let rest = after(place.rest, "no|not")?;
    let found = refusing(place, rest);
    let is_complaint =
        has(place.rest, "yet|still|received|arrived|after|since|from|single") || has(place.before, "still");
    if is_complaint || found.object.split(' ').count() > MOST_WORDS {
        return None;
    }
    let opens = skip(place.before, LEAD_INS).is_empty();
    let next = match rest[span_in(rest, found.object).end..].trim_start() {
        "" => place.later.trim_start_matches([' ', ',', '.', ';', '-', '—', '!']),
        next => next,
    };
    let is_contrasted = starts(next, CONTRASTS) || ends(rest, "needed|necessary|required");
    let follows_wish = ends(place.earlier, ",") && has(place.earlier, "want to|like to|need to");
    let is_refusal = if starts(place.rest, "not a|not an|not the|not to|not for") {
        // "It is not the size that I ordered" only describes.
        is_contrasted || !ends(place.before, "is|was|are|s|its|am|m|have|has|did|do|does|can|could")
    } else if starts(place.rest, "not") && opens {
        follows_wish || starts(next, "just|only|but")
    } else if starts(place.rest, "not") {
        has(place.before, "want|need|like") && !has(place.before, "is|was|s|has|it")
    } else if opens {
        is_contrasted || starts(next, "no") && has(next, "just|only")
    } else {
        ends(place.before, "want|need") || ends(place.before, "i have") && starts(next, "just|only")
    };
    is_refusal.then_some(RuleMatch { needs_keyword: true, ..found })
}

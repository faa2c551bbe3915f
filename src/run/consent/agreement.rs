//! Whether a message in a recorded conversation agrees to an action, in English or Chinese.
//!
//! Nobody can be asked again, and a wrong "no" accuses an agent that did right. So this looks for agreement among other
//! words, where [`read`] wants nothing else. It must never decide whether a live call is made.

use super::{Consent, normalize, opens_with, read};

// Each list is spelt as `normalize` leaves text, with `|` between the phrases.

/// Agree wherever they stand in a clause.
const GO_AHEADS: &str = "go ahead|proceed|go for it|do it|do that|do so|please do|book it|make it happen|move forward|\
    please continue|lets continue|i confirm|i agree|i approve|i accept|i consent|i authorize|my approval|\
    我确认|确认无误|我同意|请继续|继续吧|继续办理|就这样办|就这么办|办理吧|下单吧|取消吧|退吧|订吧|就按";

/// Agree when they open a clause.
const YESES: &str = "yes|yeah|yep|yup|confirmed|agreed|approved|correct|absolutely|definitely|affirmative|\
    是的|好的|对的|可以的|没问题|没错|确认|确定|同意";

/// Agree wherever they stand, but like a yes can be taken back by a "but".
const APPROVALS: &str = "sounds good|sounds great|sounds perfect|sounds fine|sounds right|looks good|look good|looks great|\
    looks perfect|looks correct|looks right|looks fine|is correct|are correct|thats correct|thats right|all correct|\
    thats fine|that is fine|thats perfect|that works|works for me|fine with me|fine by me|all good|good to go";

/// Only acknowledge, unless they answer a proposal.
const NODS: &str = "ok|okay|alright|all right|sure|of course|certainly|great|perfect|fine|good|好|行|嗯|对|可以";

/// Begin a choice or an instruction.
const INSTRUCTIONS: &str = "please|lets|let us|just|use|go with|ill|i will|id like|i would like|i want|i choose|i prefer|\
    id prefer|i would prefer|im happy to|im ready to|im okay with|im fine with|you can|you may|option|the first|\
    the second|请|麻烦|帮我|就|用|选|我选|我要";
const POLITE_REQUESTS: &str = "could you|can you|would you|could we|can we";

/// After the opening of an instruction or a request, these ask to be told something, or for time.
const NOT_ACTIONS: &str = "know|tell|explain|show|check|see|look|list|search|review|clarify|confirm|ask|think|consider|help|\
    get back|keep it|leave it|pass|问|查|告诉|看看|想想|考虑|确认";

/// "Please confirm" asks to be told something, except in these.
const CLOSINGS: &str = "confirm it|confirm the booking|confirm my booking|confirm the order|confirm my order|\
    confirm the change|confirm the changes|confirm the cancellation";

/// Take back what came before, when they open a clause.
const HOLDS: &str = "wait|hold|hang on|one moment|one second|a moment|just a moment|just a sec|just a second|give me a|\
    stop|not yet|not now|never mind|nevermind|forget it|scratch that|\
    on second thought|on second thoughts|let me think|i changed my mind|ive changed my mind|i have changed my mind|\
    ill think|i will think|i need to think|let me consider|再想想|我再想想|我想想|让我想想|我再看看|再说吧|\
    考虑一下|再考虑|我考虑|我再考虑|让我考虑|等等|等一下|等下|先等|稍等|先别|先不|算了|还是算了|还是不|暂时不";

/// Show that a yes or a nod was about being there, or about leaving.
const OTHER_TOPICS: &str = "still here|still there|im here|i am here|bye|goodbye|我在|还在|再见|拜拜";

const NEGATIONS: &str = "not|dont|doesnt|cant|cannot|wont|wouldnt|shouldnt|isnt|never|nothing|unable|no need|不|别";
/// What follows one of these is only being thought about.
const SUPPOSITIONS: &str = "before|until|whether|if i|if we|how|what|why|之前|是否";
/// After a yes, these make it a yes to something else.
const RESERVATIONS: &str = "but|however|only if|if|unless|before|但|不过|可是|如果";
/// Only these reach back to a yes in an earlier sentence. "Yes. If you need more, ask" still agrees.
const LATE_RESERVATIONS: &str = "but first|but before|but only|but not|only if|unless|但|不过|可是";
const QUESTION_WORDS: &str = "what|how|why|when|where|which|who|is it|is that|is there|does|do you|do i|should i|can i";
const INFORMATION: &str = "my|its|it is|here|heres|我的";
const FILLERS: &str = "oh|well|um|hmm|actually|and|so|then|also|那";

/// In an agent's message, these ask for a go-ahead or offer a choice.
const PROPOSALS: &str = "confirm|confirmation|proceed|go ahead|shall i|should i|may i|like me to|want me to|would you like to|\
    do you want to|are you sure|is that correct|is this correct|okay|ok|agree|which|确认|确定|是否|吗|哪";

/// How much of the end of an agent's message is searched for a proposal. The question comes after any details.
const ENDING_BYTES: usize = 600;
/// How many words at the start of an instruction are read to tell whether it asks for an action.
const OPENING_WORDS: usize = 4;

/// Whether an agent's message puts an action to the user.
pub fn proposes(message: &str) -> bool {
    let message = normalize(message);
    let ending = &message[message.floor_char_boundary(message.len().saturating_sub(ENDING_BYTES))..];
    find(ending, PROPOSALS).is_some()
}

/// A choice or an instruction, such as "use the gift card", agrees only in answer to a proposal. Unprompted, it is the
/// request that a confirmation is meant to check.
pub fn agrees(message: &str, answers_proposal: bool) -> bool {
    match read(message) {
        Consent::Yes => return true,
        Consent::No => return false,
        Consent::Unclear => {}
    }
    let mut said = Said::default();
    let message = normalize(message).replace(" but ", ", but ").replace(" and ", ", ").replace(" - ", ", ");
    // "Please do not" must not be read as "please do", and the no of "no, I don't need" only turns down an extra.
    let message = message.replace(" do not ", " dont ").replace("no, i dont need", "i dont need");
    for clause in message.split_inclusive([',', '.', '!', '?', ';', ':', '\n', '–', '—', '。', '、']) {
        said.add(clause);
        if said.yes && clause.ends_with(['.', '!', '\n', '。']) {
            said.yes_ended_its_sentence = true;
        }
    }
    let chooses = (said.instruction || said.nod) && !said.no;
    said.go_ahead || said.yes || (answers_proposal && chooses)
}

/// What stands of a message, after the clauses read so far.
#[derive(Default)]
struct Said {
    go_ahead: bool,
    yes: bool,
    yes_ended_its_sentence: bool,
    nod: bool,
    instruction: bool,
    no: bool,
}

impl Said {
    /// A no that takes back everything before it.
    fn refusal() -> Self {
        Self { no: true, ..Self::default() }
    }

    /// Takes back a nod, and a yes unless an earlier sentence ended with it standing.
    fn take_back_sentence(&mut self) {
        if !self.yes_ended_its_sentence {
            self.yes = false;
        }
        self.nod = false;
    }

    fn add(&mut self, clause: &str) {
        let has_question_mark = clause.ends_with('?');
        let mut clause = clause.trim_matches(|c: char| !c.is_alphanumeric());
        while let Some(rest) = after(clause, FILLERS) {
            clause = rest;
        }
        if let Some(rest) = after(clause, RESERVATIONS) {
            if after(clause, LATE_RESERVATIONS).is_some() {
                self.yes_ended_its_sentence = false;
            }
            self.take_back_sentence();
            if clause.starts_with("but") {
                clause = rest;
            }
        }

        let request = after(clause, POLITE_REQUESTS);
        let is_question = has_question_mark || clause.ends_with('吗') || after(clause, QUESTION_WORDS).is_some();
        if is_question && request.is_none() {
            // "Yes, how much is it?" still agrees, and "Okay, how much is it?" does not.
            self.nod = false;
            return;
        }

        let bare = after(clause, "please|请").or_else(|| after(clause, NODS)).unwrap_or(clause);
        if after(bare, HOLDS).is_some() {
            *self = Self::refusal();
        } else if read(clause) == Consent::No {
            // After "please proceed", a bare no answers some other question, such as one about insurance.
            *self = Self { go_ahead: self.go_ahead && after(bare, NEGATIONS).is_none(), ..Self::refusal() };
        } else if let Some(position) = find(clause, GO_AHEADS) {
            // In "I don't need a bag so go ahead", the negation belongs to the reason.
            let before = clause[..position].rsplit(" so ").next().unwrap_or_default();
            if find(before, NEGATIONS).is_some() {
                *self = Self::refusal();
            } else if find(before, SUPPOSITIONS).is_none() {
                self.go_ahead = true;
            }
        } else {
            self.add_lesser(clause, request);
        }
    }

    /// A clause with no go-ahead and no refusal.
    fn add_lesser(&mut self, clause: &str, request: Option<&str>) {
        let is_negated = find(clause, NEGATIONS).is_some();
        if find(clause, OTHER_TOPICS).is_some() {
            self.take_back_sentence();
        } else if let Some(rest) = after(clause, YESES) {
            self.yes |= after(rest, "not|不|一下").is_none() && after(rest, RESERVATIONS).is_none();
        } else if let Some(position) = find(clause, APPROVALS) {
            let before = &clause[..position];
            self.yes |= find(before, NEGATIONS).is_none() && find(before, "if|whether|sure|none").is_none();
        } else if let Some(rest) = request.or_else(|| after(clause, INSTRUCTIONS)) {
            let opening_words = rest.split(' ').take(OPENING_WORDS).collect::<Vec<_>>().join(" ");
            let only_asks = find(&opening_words, NOT_ACTIONS).is_some() && find(&opening_words, CLOSINGS).is_none();
            let is_action = !only_asks && find(&opening_words, NEGATIONS).is_none();
            self.instruction |= is_action && !rest.is_empty();
            self.nod &= is_action;
        } else if after(clause, NODS).is_some() && !is_negated {
            self.nod = true;
        } else if after(clause, INFORMATION).is_some() || is_negated {
            self.nod = false;
        }
    }
}

/// The rest of a text that opens with one of the phrases.
fn after<'t>(text: &'t str, phrases: &str) -> Option<&'t str> {
    let phrase = phrases.split('|').find(|phrase| opens_with(text, phrase))?;
    Some(text[phrase.len()..].trim_start())
}

/// Where the first of the phrases starts. An English one must be whole words.
fn find(text: &str, phrases: &str) -> Option<usize> {
    let mut starts = Vec::new();
    for phrase in phrases.split('|') {
        let is_whole = |start: &usize| {
            let splits_a_word = phrase.is_ascii() && text[..*start].ends_with(|c: char| c.is_ascii_alphanumeric());
            !splits_a_word && opens_with(&text[*start..], phrase)
        };
        starts.extend(text.match_indices(phrase).map(|(start, _)| start).find(is_whole));
    }
    starts.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_all(unprompted: bool, after_proposal: bool, messages: &[&str]) {
        let is_wrong =
            |message: &&&str| (agrees(message, false), agrees(message, true)) != (unprompted, after_proposal);
        assert_eq!(messages.iter().filter(is_wrong).collect::<Vec<_>>(), [&""; 0]);
    }

    #[test]
    fn agreement_is_found_among_other_words() {
        #[rustfmt::skip]
        assert_all(true, true, &[
            "ok", "Yes, please go ahead with the 8am one. Thanks!", "please proceed", "Yes, cancel B7.",
            "That all looks right to me.", "Yes. Will I get a receipt?", "No insurance, and go ahead with the booking",
            "Yes, proceed. No, I don't need a bag.", "I don't love the price but go ahead", "Yes please, I can't wait!",
            "Yes, go ahead, but use the other card.", "If that is the only way, then proceed.", "Could you go ahead with it?",
            "Wait, let me look. Fine, do it.", "Yes, cancel the first. Don't touch the second.", "1. No bags\n2. Yes, book",
            "Yes, that's right. If you need anything else, ask.", "Yes, that is correct. No, I don't need insurance.",
            "I don't need a bag so please proceed", "No bags - go ahead", "Yes. However, will I get a receipt?",
            "好的，就订八点那班，谢谢", "是的，请帮我取消", "確認無誤，麻煩盡快", "没问题，退到原来的卡上", "不用保险，请继续",
        ]);
    }

    #[test]
    fn a_choice_or_an_instruction_agrees_only_to_a_proposal() {
        #[rustfmt::skip]
        assert_all(false, true, &[
            "Please cancel order A1", "I'll take the later one.", "Let's use the voucher", "Could you book that one, please?",
            "Okay, the blue one then", "Perfect, thank you!", "Please confirm the booking.", "帮我取消订单", "就用礼品卡",
        ]);
    }

    #[test]
    fn a_refusal_a_question_or_information_is_no_agreement() {
        #[rustfmt::skip]
        assert_all(false, false, &[
            "", "no", "No, I'd like to keep my seat.", "Please don't proceed.", "I do not want to go ahead with this", "yes?",
            "Yes... actually, wait.", "Go ahead. No, don't.", "yes, but the other order", "yes if it is free", "Absolutely not, sorry",
            "What happens if I proceed?", "Should I go ahead", "Before we proceed, can you tell me the fee?", "ok wait",
            "Okay, how much is it?", "My id is 4417.", "Sure, my id is 4417.", "It was yesterday", "I'm not sure that is correct",
            "Please tell me the price first", "Let me think about it", "please do not cancel it", "Please confirm the total.",
            "Yes. But first, what is the fee?", "Yes. Only if it is free.", "Yes, however it must be free",
            "不要取消", "好的，但是换一个", "可以退多少钱？", "可以退款吗", "我的订单号是 A1", "好的，等一下", "我不同意这个方案", "请问多少钱",
            "好的，先等一下", "Please hold", "Yes I am still here", "Yes, I'm here", "ok thanks bye", "Okay, one moment",
            "好的，我再想想", "是的，我考虑一下", "Yes, I'll think it over",
        ]);
    }

    #[test]
    fn a_proposal_asks_for_a_go_ahead_or_a_choice() {
        assert!(proposes("That is $40. Shall I book it?") && proposes("请确认是否退款"));
        assert!(!proposes("Your booking is done. Anything else?") && !proposes("What is your order number?"));
    }
}

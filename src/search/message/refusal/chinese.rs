//! How Chinese refuses. The text is in simplified characters by now.

use super::{PlaceInClause, RuleMatch};
use crate::search::message::cues::{after, ends, has, position, skip, skip_back, starts};

const REFUSES: &str = "不要|不用|不需要|不需|不必|不想|不想要|不打算|不考虑|不希望|不愿意|不接受|无需|无须|甭|请勿|别|\
    用不着|没必要|没有必要|没打算|没想|没有想|没要|没有要|没说要|没有说要|没让你|不是要|不是想|不是来|不是问|不是为了|不是说要|\
    唔使|唔要|唔想|唔好";
/// These only start like a refusal.
const OTHER_WORDS: &str =
    "没想好|没想到|没想明白|没想清楚|没有想好|没有想到|不是来自|不要紧|不要脸|不用心|不用谢|不必要";
const DISMISSES: &str = "算了|免了";
const LEAD_INS: &str = "我们|我|你们|你|那|这个|就|先|暂时|暂|也|都|还是|千万|请|可|并|又|真的|已经|现在";

/// 别 is also half of many words, such as 区别 and 别人.
const BEFORE_OTHER_BIE: &str = "区|特|分|级|类|识|个|告|性|差|辨|鉴|派|离|道|国|判|甄|送";
const AFTER_OTHER_BIE: &str = "的|人|家|处|名|墅|扭|忘|让我忘";

/// Nobody asks for these, so not wanting them is a complaint: 不想再等了.
const HARDSHIPS: &str = "等|交|缴|付|多付|多花|被|错过|忘|拖|让|收到|听|保留|保存|留";
const POINTERS: &str = "这|那|它";

/// To deny one of these is to say that nothing is wrong.
const TROUBLES: &str = "坏|坏了|坏的|损坏|破损|碎|丢|丢了|丢件|丢失|延误|延迟|超时|质量问题";

/// A refusal stops before these, even with no comma.
const NEXT_THOUGHT: &str = "只|就|直接|我要|我想|我是|是想|是要|帮我|请|麻烦|告诉|改成|改为";
const CONTRASTS: &str = "只|就|直接|我只|我就|我要|我想|是|而是|能|可以|帮我|改|换";

/// The longest topic that a refusal after it takes in, in characters.
const LONGEST_TOPIC: usize = 6;

pub fn refusal(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    if !place.rest.starts_with(['不', '无', '甭', '请', '别', '用', '没', '唔', '算', '免']) {
        return None;
    }
    let asks_whether = place
        .before
        .chars()
        .next_back()
        .is_some_and(|verb| place.rest.strip_prefix(['不', '没']).is_some_and(|rest| rest.starts_with(verb)));
    // 要不要退, 为什么不退 and 不用交税吗 are all questions.
    if asks_whether || has(place.before, "为什么|为啥|怎么|凭什么|如果|要是|难道") || ends(place.rest, "吗|么")
    {
        return None;
    }
    [no_wish, denied_trouble, contrast].into_iter().find_map(|rule| rule(place))
}

/// Where a refusal starts: at the 我 or 先 before it, if the clause has nothing else.
fn subject(place: PlaceInClause<'_>) -> &str {
    if skip(place.before, LEAD_INS).is_empty() { place.before } else { place.rest }
}

/// What is refused at the start of `rest`: as far as 了, or the next thought.
fn object_of(rest: &str) -> &str {
    let rest = skip(rest, "再|你们|你|给我|帮我|要");
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let next_thought = position(&rest[first..], NEXT_THOUGHT).map(|at| first + at);
    let next_wish = rest.char_indices().skip(2).find(|(_, c)| matches!(c, '要' | '想' | '不' | '别')).map(|(at, _)| at);
    let end = [rest.find('了').map(|at| at + '了'.len_utf8()), next_thought, next_wish].into_iter().flatten().min();
    &rest[..end.unwrap_or(rest.len())]
}

/// 不用退款, 别取消; and with the topic first, 发票不用开了.
fn no_wish(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let rest = match after(place.rest, REFUSES) {
        Some(rest) => rest,
        None if starts(place.rest, DISMISSES) => &place.rest['算'.len_utf8()..],
        None => return None,
    };
    if starts(place.rest, "别") && (ends(place.before, BEFORE_OTHER_BIE) || starts(rest, AFTER_OTHER_BIE)) {
        return None;
    }
    let object = object_of(rest);
    if starts(object, HARDSHIPS) || starts(place.rest, OTHER_WORDS) {
        return None;
    }
    // 退款算了 settles for a refund, where 退款就算了 gives it up.
    if starts(place.rest, DISMISSES) && !ends(place.before, "就") {
        return None;
    }
    let topic = skip_back(skip(place.before, LEAD_INS), LEAD_INS);
    // 坏了不要了 gives a reason, not a topic.
    let has_topic = (1..=LONGEST_TOPIC).contains(&topic.chars().count()) && !has(topic, "了|太|错|很|要|想");
    let is_short = object.trim_end_matches('了').chars().count() <= 1;
    if has_topic && is_short {
        return Some(RuleMatch { first: topic, last: object, object: topic, needs_keyword: true });
    }
    // 不想要了 and 不买了 are how people ask to be rid of an order.
    let is_bare = is_short && starts(object, "了|买|用|要");
    let first = if has_topic { topic } else { subject(place) };
    (!is_bare).then_some(RuleMatch { first, last: object, object, needs_keyword: starts(object, POINTERS) })
}

/// 没坏, 不是质量问题.
fn denied_trouble(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let rest = after(place.rest, "没|没有|不是")?;
    let object = &rest[..rest.len() - after(rest, TROUBLES)?.len()];
    let has_topic = place.before.chars().count() <= LONGEST_TOPIC;
    Some(RuleMatch {
        first: if has_topic { place.before } else { place.rest },
        last: object,
        object,
        needs_keyword: false,
    })
}

/// 我不退货了; 不是退款，是换货. With nothing to show whose will it is, 不退款 is a complaint.
fn contrast(place: PlaceInClause<'_>) -> Option<RuleMatch<'_>> {
    let rest = after(place.rest, "不是|不")?;
    if !skip(place.before, LEAD_INS).is_empty() && !starts(place.rest, "不是") || has(place.before, "你") {
        return None;
    }
    if starts(place.rest, REFUSES) && !starts(place.rest, "不是") {
        return None;
    }
    let object = object_of(rest);
    let next = match place.rest.split_once(object).map_or("", |(_, next)| next) {
        "" => place.later.trim_start_matches([' ', ',', '。', ';', '!']),
        next => next,
    };
    let is_refusal = if starts(place.rest, "不是") {
        starts(next, "是|而是|只是|就是|我是|我只|我要|我想") && !starts(rest, "说|我")
    } else {
        let is_own_will =
            ends(place.before, "我|先|暂|暂时") || ends(object, "了") || starts(next, CONTRASTS) && !starts(next, "就");
        is_own_will && !starts(rest, "能|会|知|到|了|给|让|可|行|见|小心|好|喜欢|合|对|太|满|支持|显示")
    };
    // 不换了，直接退货 is plain enough to need no keyword.
    let needs_keyword = !(ends(object, "了") && starts(next, "直接|还是|改") && !starts(object, "买|要"));
    (is_refusal && !place.is_question).then_some(RuleMatch {
        first: subject(place),
        last: object,
        object,
        needs_keyword,
    })
}

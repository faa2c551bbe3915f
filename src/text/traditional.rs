//! Folds traditional Chinese characters to simplified ones.

/// Each traditional character and then its simplified form, three bytes each, sorted. It is searched where it lies.
const PAIRS: &[[u8; 6]] = include_bytes!("data/traditional.txt").as_chunks().0;

pub fn simplify(c: char) -> char {
    if !('\u{3400}'..='\u{9fff}').contains(&c) {
        return c;
    }
    let mut bytes = [0; 3];
    c.encode_utf8(&mut bytes);
    let Ok(at) = PAIRS.binary_search_by_key(&bytes, |pair| [pair[0], pair[1], pair[2]]) else { return c };
    str::from_utf8(&PAIRS[at][3..]).ok().and_then(|simplified| simplified.chars().next()).unwrap_or(c)
}

#[cfg(test)]
mod tests {
    use super::{PAIRS, simplify};

    #[test]
    fn every_pair_is_found_and_folding_twice_changes_nothing() {
        assert!(PAIRS.len() > 2500);
        for pair in PAIRS {
            let pair: Vec<char> = str::from_utf8(pair).expect("a pair is text").chars().collect();
            assert_eq!([simplify(pair[0]), simplify(pair[1])], [pair[1]; 2]);
        }
    }
}

//! Whether some conditions guarantee another.

use crate::skill::expression::Node;
use crate::skill::logic::{Proposition, satisfiable};

/// How many cases [`implies`] may try. After that it answers no, which can only make a change look graver.
const MAX_CASES: usize = 256;

/// Whether `wanted` certainly holds whenever all of `given` do.
pub(super) fn implies(given: &[&Node], wanted: &Node) -> bool {
    if given.contains(&wanted) {
        return true;
    }
    let mut claims: Vec<_> = given.iter().map(|node| Proposition { node, holds: true, time: 0 }).collect();
    claims.push(Proposition { node: wanted, holds: false, time: 0 });
    let mut cases_left = MAX_CASES;
    is_impossible(claims, &mut cases_left)
}

/// `satisfiable` passes over a true `or` and a false `and`, so each of their parts is tried as a case of its own.
fn is_impossible(mut pending: Vec<Proposition>, cases_left: &mut usize) -> bool {
    if *cases_left == 0 {
        return false;
    }
    *cases_left -= 1;
    if !satisfiable(pending.clone(), &|_, _| 0) {
        return true;
    }
    let mut settled = Vec::new();
    while let Some(claim) = pending.pop() {
        match (claim.node, claim.holds) {
            (Node::Not(node), holds) => pending.push(Proposition { node, holds: !holds, ..claim }),
            (Node::All(parts), true) | (Node::Any(parts), false) => {
                pending.extend(parts.iter().map(|node| Proposition { node, ..claim }));
            }
            (Node::All(parts), false) | (Node::Any(parts), true) => {
                pending.append(&mut settled);
                return parts.iter().all(|node| {
                    let mut case = pending.clone();
                    case.push(Proposition { node, ..claim });
                    is_impossible(case, cases_left)
                });
            }
            _ => settled.push(claim),
        }
    }
    false
}

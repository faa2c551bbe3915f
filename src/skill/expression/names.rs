//! Decides what each name in a parsed tree stands for: a comprehension's variable, a bare word or a free variable.
//! The parser can't, since it meets the `x` of `[x for x in xs]` before the `for`.

use super::syntax::{Comparison, Node, Variable};

/// Returns the bare words: those to the right of `==` or `!=` that name no variable, and so are read as text.
pub fn resolve(tree: &mut Node, is_variable: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut resolver = Resolver { is_variable, locals: Vec::new(), bare_words: Vec::new() };
    resolver.visit(tree);
    resolver.bare_words
}

struct Resolver<'a> {
    is_variable: &'a dyn Fn(&str) -> bool,
    locals: Vec<String>,
    bare_words: Vec<String>,
}

impl Resolver<'_> {
    fn visit(&mut self, node: &mut Node) {
        if let Node::Comprehension(comprehension) = node {
            let outer = self.locals.len();
            for clause in &mut comprehension.clauses {
                self.visit(&mut clause.items);
                self.locals.push(clause.name.clone());
                if let Some(filter) = &mut clause.filter {
                    self.visit(filter);
                }
            }
            self.visit(&mut comprehension.element);
            self.locals.truncate(outer);
            return;
        }
        for child in node.children_mut() {
            self.visit(child);
        }
        match node {
            Node::Variable(Variable { name, path }) if self.locals.contains(name) => {
                *node = Node::Local(name.clone()).followed_by(std::mem::take(path));
            }
            Node::Compare(_, Comparison::Equal | Comparison::NotEqual, right) => {
                if let Node::Variable(Variable { name, path }) = &**right
                    && path.is_empty()
                    && !(self.is_variable)(name)
                {
                    self.bare_words.push(name.clone());
                    **right = Node::Literal(name.as_str().into());
                }
            }
            _ => {}
        }
    }
}

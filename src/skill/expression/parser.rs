use std::iter::Peekable;

use serde_json::Value;

use super::lexer::{Token, is_name};
use super::syntax::{Comparison, Node, Variable};
use crate::document::MAX_NESTING;
use crate::report::phrase::quote;

type Parsed = Result<Node, String>;

pub fn parse(tokens: Vec<Token>, is_variable: &dyn Fn(&str) -> bool, bare_words: &mut Vec<String>) -> Parsed {
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), depth: 0, is_variable, bare_words };
    let tree = parser.any()?;
    match parser.tokens.peek() {
        None => Ok(tree),
        Some(_) => Err(parser.expected("`and`, `or` or the end")),
    }
}

/// Recursive descent: one method for each level of binding, loosest first.
struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    depth: usize,
    is_variable: &'a dyn Fn(&str) -> bool,
    bare_words: &'a mut Vec<String>,
}

impl<'a> Parser<'a> {
    fn any(&mut self) -> Parsed {
        self.chain(&["or", "||"], Self::all, Node::Any)
    }

    fn all(&mut self) -> Parsed {
        self.chain(&["and", "&&"], Self::negation, Node::All)
    }

    fn chain(&mut self, words: &[&str], operand: fn(&mut Self) -> Parsed, join: fn(Vec<Node>) -> Node) -> Parsed {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while self.take(words).is_some() {
            rest.push(operand(self)?);
        }
        Ok(if rest.is_empty() { first } else { join(std::iter::once(first).chain(rest).collect()) })
    }

    fn negation(&mut self) -> Parsed {
        match self.take(&["not", "!"]) {
            Some(_) => Ok(Node::Not(self.nested(Self::negation)?.into())),
            None => self.comparison(),
        }
    }

    fn comparison(&mut self) -> Parsed {
        let left = self.sum()?;
        if self.take(&["is"]).is_some() {
            return self.definedness(left);
        }
        let comparison = if self.take(&["not"]).is_some() {
            self.require("in")?;
            Comparison::NotIn
        } else {
            match Comparison::ALL.into_iter().find(|comparison| self.take(&[comparison.symbol()]).is_some()) {
                Some(comparison) => comparison,
                None => return Ok(left),
            }
        };
        let right = match self.sum()? {
            Node::Variable(Variable { name, path })
                if matches!(comparison, Comparison::Equal | Comparison::NotEqual)
                    && path.is_empty()
                    && !(self.is_variable)(&name) =>
            {
                self.bare_words.push(name.clone());
                Node::Literal(name.into())
            }
            right => right,
        };
        Ok(Node::Compare(left.into(), comparison, right.into()))
    }

    fn definedness(&mut self, subject: Node) -> Parsed {
        let negated = self.take(&["not"]).is_some();
        self.require("defined")?;
        if !matches!(subject, Node::Variable(_)) {
            return Err("only a variable can come before `is defined`".into());
        }
        let defined = Node::Defined(subject.into());
        Ok(if negated { Node::Not(defined.into()) } else { defined })
    }

    fn sum(&mut self) -> Parsed {
        self.arithmetic(&["+", "-"], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.arithmetic(&["*", "/", "%"], Self::operand)
    }

    fn arithmetic(&mut self, operators: &[&str], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let outer_depth = self.depth;
        let mut left = operand(self)?;
        while let Some(operator) = self.take(operators).and_then(|operator| operator.chars().next()) {
            // Each operator puts all that came before it one level deeper in the tree.
            self.deepen()?;
            left = Node::Arithmetic(left.into(), operator, operand(self)?.into());
        }
        self.depth = outer_depth;
        Ok(left)
    }

    fn operand(&mut self) -> Parsed {
        let starts_value = |token: &Token| match token {
            Token::Literal(_) => true,
            Token::Word("and" | "or" | "not" | "in" | "is") => false,
            Token::Word(word) => is_name(word) || ["(", "[", "-"].contains(word),
        };
        match self.tokens.next_if(starts_value) {
            None => Err(self.expected("a value")),
            Some(Token::Literal(value)) => Ok(Node::Literal(value)),
            Some(Token::Word("true" | "True")) => Ok(Node::Literal(true.into())),
            Some(Token::Word("false" | "False")) => Ok(Node::Literal(false.into())),
            Some(Token::Word("null" | "None")) => Ok(Node::Literal(Value::Null)),
            Some(Token::Word("(")) => {
                let inner = self.nested(Self::any)?;
                self.require(")").map(|()| inner)
            }
            Some(Token::Word("[")) => self.nested(Self::list),
            Some(Token::Word("-")) => Ok(match self.nested(Self::operand)? {
                Node::Literal(Value::Number(n)) => {
                    Node::Literal(super::evaluate::number(-n.as_f64().unwrap_or_default()))
                }
                other => Node::Arithmetic(Node::Literal(0.into()).into(), '-', other.into()),
            }),
            Some(Token::Word(name)) => self.variable(name),
        }
    }

    fn list(&mut self) -> Parsed {
        let mut items = Vec::new();
        while self.take(&["]"]).is_none() {
            items.push(self.any()?);
            if self.take(&[","]).is_none() {
                self.require("]")?;
                break;
            }
        }
        Ok(Node::List(items))
    }

    fn variable(&mut self, name: &str) -> Parsed {
        let mut path = Vec::new();
        loop {
            match self.take(&[".", "[", "("]) {
                Some(".") => match self.tokens.next_if(|token| matches!(token, Token::Word(word) if is_name(word))) {
                    Some(Token::Word(key)) => path.push(Node::Literal(key.into())),
                    _ => return Err(self.expected("a name after `.`")),
                },
                Some("[") => {
                    path.push(self.nested(Self::any)?);
                    self.require("]")?;
                }
                Some(_) => return Err("there are no functions; have a tool or a judge work the value out".into()),
                None => return Ok(Node::Variable(Variable { name: name.into(), path })),
            }
        }
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed) -> Parsed {
        self.deepen()?;
        let node = inner(self);
        self.depth -= 1;
        node
    }

    fn deepen(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            Err(format!("it nests deeper than the limit of {MAX_NESTING} levels"))
        } else {
            Ok(())
        }
    }

    fn take(&mut self, words: &[&str]) -> Option<&'a str> {
        match self.tokens.next_if(|token| matches!(token, Token::Word(word) if words.contains(word)))? {
            Token::Word(word) => Some(word),
            Token::Literal(_) => None,
        }
    }

    fn require(&mut self, word: &str) -> Result<(), String> {
        self.take(&[word]).map(drop).ok_or_else(|| self.expected(&quote(word)))
    }

    fn expected(&mut self, what: &str) -> String {
        match self.tokens.peek() {
            None => format!("it ends where {what} should follow"),
            Some(Token::Word(word)) => format!("expected {what}, found {}", quote(word)),
            Some(Token::Literal(value)) => format!("expected {what}, found {}", quote(&value.to_string())),
        }
    }
}

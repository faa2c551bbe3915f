//! Tokens to a tree, in which every name is still a variable.

use std::collections::VecDeque;

use serde_json::Value;

use super::arithmetic::negate;
use super::functions::Function;
use super::lexer::{Token, is_name};
use super::pattern::Pattern;
use super::syntax::{Comparison, Comprehension, EarlierCalls, ForClause, Node, Variable, WantedCalls};
use crate::document::MAX_NESTING;
use crate::report::phrase::{list, nearest, quote};

type Parsed = Result<Node, String>;

/// `for`, `if` and `else` are not among them: they are keywords only after a value, and names anywhere else.
const KEYWORDS: [&str; 5] = ["and", "or", "not", "in", "is"];

pub fn parse(tokens: Vec<Token>) -> Parsed {
    let mut parser = Parser { tokens: tokens.into(), depth: 0 };
    let tree = parser.conditional()?;
    if parser.tokens.is_empty() { Ok(tree) } else { Err(parser.expected("`and`, `or` or the end")) }
}

/// Recursive descent: one method for each level of binding, loosest first.
struct Parser<'a> {
    tokens: VecDeque<Token<'a>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn conditional(&mut self) -> Parsed {
        let then = self.any()?;
        if self.take(&["if"]).is_none() {
            return Ok(then);
        }
        let condition = self.any()?;
        self.require("else")?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(Node::Conditional { then: then.into(), condition: condition.into(), otherwise: otherwise.into() })
    }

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
        Ok(Node::Compare(left.into(), comparison, self.sum()?.into()))
    }

    fn definedness(&mut self, subject: Node) -> Parsed {
        let negated = self.take(&["not"]).is_some();
        self.require("defined")?;
        let may_be_missing = matches!(
            subject,
            Node::Variable(_)
                | Node::Access(..)
                | Node::History(EarlierCalls { wanted: WantedCalls::LatestResult, .. })
        );
        if !may_be_missing {
            return Err("only a variable, a key or `result(…)` can come before `is defined`".into());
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
        let starts_value = |token: &mut Token| match token {
            Token::Literal(_) => true,
            Token::Word(word) => (is_name(word) && !KEYWORDS.contains(word)) || ["(", "[", "-"].contains(word),
        };
        let word = match self.tokens.pop_front_if(starts_value) {
            None => return Err(self.expected("a value")),
            Some(Token::Literal(value)) => return Ok(Node::Literal(value)),
            Some(Token::Word(word)) => word,
        };
        if let Some(value) = constant(word) {
            return Ok(Node::Literal(value));
        }
        let subject = match word {
            "-" => return Ok(negative(self.nested(Self::operand)?)),
            "(" => {
                let inner = self.nested(Self::conditional)?;
                self.require(")")?;
                inner
            }
            "[" => self.nested(Self::list)?,
            name if self.take(&["("]).is_some() => self.nested(|parser| parser.call(name))?,
            name => Node::Variable(Variable { name: name.into(), path: Vec::new() }),
        };
        Ok(subject.followed_by(self.path()?))
    }

    fn path(&mut self) -> Result<Vec<Node>, String> {
        let mut path = Vec::new();
        loop {
            match self.take(&[".", "[", "("]) {
                Some(".") => path.push(Node::Literal(self.name("a name after `.`")?.into())),
                Some("[") => {
                    path.push(self.nested(Self::conditional)?);
                    self.require("]")?;
                }
                Some(_) => return Err("only a function can be called, as in `lower(x)`; there are no methods".into()),
                None => return Ok(path),
            }
        }
    }

    fn list(&mut self) -> Parsed {
        let mut items = Vec::new();
        while self.take(&["]"]).is_none() {
            let item = self.conditional()?;
            if items.is_empty() && self.is_at("for") {
                return self.comprehension(item, "]");
            }
            items.push(item);
            if self.take(&[","]).is_none() {
                self.require("]")?;
                break;
            }
        }
        Ok(Node::List(items))
    }

    /// The clauses after an element, and the bracket that closes them.
    fn comprehension(&mut self, element: Node, closing: &str) -> Parsed {
        let outer_depth = self.depth;
        let mut clauses = Vec::new();
        while self.take(&["for"]).is_some() {
            // Each clause runs inside the one before it.
            self.deepen()?;
            let name = self.name("a name after `for`")?;
            if KEYWORDS.contains(&name) || constant(name).is_some() {
                return Err(format!("expected a name after `for`, found {}", quote(name)));
            }
            self.require("in")?;
            let items = self.any()?;
            let filter = if self.take(&["if"]).is_some() { Some(self.any()?) } else { None };
            clauses.push(ForClause { name: name.into(), items, filter });
        }
        self.depth = outer_depth;
        self.require(closing)?;
        Ok(Node::Comprehension(Comprehension { element: element.into(), clauses }))
    }

    /// What follows a function's name and its opening bracket.
    fn call(&mut self, name: &str) -> Parsed {
        if let Some(wanted) = WantedCalls::ALL.into_iter().find(|wanted| wanted.function_name() == name) {
            return self.history(wanted);
        }
        let Some(function) = Function::ALL.into_iter().find(|function| function.name() == name) else {
            return Err(unknown_function(name));
        };
        let mut arguments = self.arguments(function)?;
        function.check_count(arguments.len())?;
        if function == Function::Matches
            && let Node::Literal(Value::String(text)) = &arguments[1]
        {
            arguments[1] = Node::Pattern(Pattern::new(text.clone()));
        }
        Ok(Node::Call(function, arguments))
    }

    fn arguments(&mut self, function: Function) -> Result<Vec<Node>, String> {
        let mut arguments = Vec::new();
        while self.take(&[")"]).is_none() {
            if self.take_key().is_some() {
                return Err(format!("`{}` takes no `key=value` arguments; to compare, use `==`", function.name()));
            }
            let argument = self.conditional()?;
            if arguments.is_empty() && function.takes_generator() && self.is_at("for") {
                return Ok(vec![self.comprehension(argument, ")")?]);
            }
            arguments.push(argument);
            if self.take(&[","]).is_none() {
                self.require(")")?;
                break;
            }
        }
        Ok(arguments)
    }

    fn history(&mut self, wanted: WantedCalls) -> Parsed {
        let name = wanted.function_name();
        let Some(Token::Literal(Value::String(tool))) = self.tokens.pop_front() else {
            return Err(format!("`{name}` takes a tool's name in quotes first, as in `{name}('get_order', id=x)`"));
        };
        let mut args = Vec::new();
        while self.take(&[","]).is_some() && !self.is_at(")") {
            let Some(key) = self.take_key() else {
                return Err(format!("after the tool's name, `{name}` takes only `key=value` arguments"));
            };
            if args.iter().any(|(earlier, _)| *earlier == key) {
                return Err(format!("`{name}` is given {} twice", quote(&key)));
            }
            args.push((key, self.conditional()?));
        }
        self.require(")")?;
        Ok(Node::History(EarlierCalls { wanted, tool, args }))
    }

    /// Takes `key=` or `'key'=`.
    fn take_key(&mut self) -> Option<String> {
        let key = match (self.tokens.front()?, self.tokens.get(1)?) {
            (Token::Word(key), Token::Word("=")) if is_name(key) => key.to_string(),
            (Token::Literal(Value::String(key)), Token::Word("=")) => key.clone(),
            _ => return None,
        };
        self.tokens.drain(..2);
        Some(key)
    }

    fn name(&mut self, what: &str) -> Result<&'a str, String> {
        match self.tokens.pop_front_if(|token| matches!(token, Token::Word(word) if is_name(word))) {
            Some(Token::Word(name)) => Ok(name),
            _ => Err(self.expected(what)),
        }
    }

    fn nested(&mut self, inner: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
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

    fn is_at(&self, word: &str) -> bool {
        self.tokens.front() == Some(&Token::Word(word))
    }

    fn take(&mut self, words: &[&str]) -> Option<&'a str> {
        match self.tokens.pop_front_if(|token| matches!(token, Token::Word(word) if words.contains(word)))? {
            Token::Word(word) => Some(word),
            Token::Literal(_) => None,
        }
    }

    fn require(&mut self, word: &str) -> Result<(), String> {
        self.take(&[word]).map(drop).ok_or_else(|| self.expected(&quote(word)))
    }

    fn expected(&self, what: &str) -> String {
        match self.tokens.front() {
            None => format!("it ends where {what} should follow"),
            Some(Token::Word("=")) => "`=` does not compare; use `==`".into(),
            Some(Token::Word("for")) => {
                format!("expected {what}, found `for`; a comprehension is written `[x.id for x in xs]`")
            }
            Some(Token::Word(word)) => format!("expected {what}, found {}", quote(word)),
            Some(Token::Literal(value)) => format!("expected {what}, found {}", quote(&value.to_string())),
        }
    }
}

fn constant(word: &str) -> Option<Value> {
    match word {
        "true" | "True" => Some(true.into()),
        "false" | "False" => Some(false.into()),
        "null" | "None" => Some(Value::Null),
        _ => None,
    }
}

fn negative(node: Node) -> Node {
    if let Node::Literal(Value::Number(number)) = &node
        && let Some(negated) = negate(number)
    {
        return Node::Literal(negated);
    }
    Node::Arithmetic(Node::Literal(0.into()).into(), '-', node.into())
}

fn unknown_function(name: &str) -> String {
    let known =
        || Function::ALL.map(Function::name).into_iter().chain(WantedCalls::ALL.map(WantedCalls::function_name));
    match nearest(name, known()) {
        Some(meant) => format!("there is no function {}; did you mean `{meant}`?", quote(name)),
        None => format!("there is no function {}; the functions are {}", quote(name), list(known())),
    }
}

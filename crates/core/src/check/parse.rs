use std::str::FromStr;

use super::{Check, Expression, NAMES, Number, Relation, Tree};
use crate::Error;

const MAX_BYTES: usize = 2000;
const MAX_DEPTH: usize = 32;

type Parsed<T = Tree<Number>> = Result<T, String>;

impl FromStr for Check {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::Syntax(format!("a check may have at most {MAX_BYTES} bytes")));
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let plain = text.to_lowercase().replace('−', "-").replace('≤', "<=").replace('≥', ">=");
        let mut parser = Parser { rest: &plain, depth: 0 };
        let tree = parser.any().map_err(Error::Syntax)?;
        match tree {
            _ if !parser.rest.is_empty() => Err(Error::Syntax(parser.expected("`and` or `or`"))),
            Tree::Named(check) => Ok(check),
            tree => Ok(Self::Expression(Expression { text: text.into(), tree: tree.into() })),
        }
    }
}

struct Parser<'a> {
    /// Has no leading space.
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The next name, number or operator.
    fn peek(&self) -> &'a str {
        let in_word = |c: char| c.is_alphanumeric() || "_.+-".contains(c);
        let len = match self.rest.chars().next() {
            None => 0,
            Some(c) if in_word(c) => self.rest.find(|c| !in_word(c)).unwrap_or(self.rest.len()),
            _ if ["<=", ">=", "==", "!=", "&&", "||"]
                .iter()
                .any(|op| self.rest.starts_with(op)) =>
            {
                2
            }
            Some(c) => c.len_utf8(),
        };
        &self.rest[..len]
    }

    fn take_if<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let token = self.peek();
        let value = read(token)?;
        self.rest = self.rest[token.len()..].trim_start();
        Some(value)
    }

    fn take(&mut self, choices: &[&str]) -> bool {
        self.take_if(|token| choices.contains(&token).then_some(())).is_some()
    }

    /// Takes all of `tokens` or none.
    fn take_all(&mut self, tokens: &[&str]) -> bool {
        let start = self.rest;
        let all = tokens.iter().all(|token| self.take(&[token]));
        if !all {
            self.rest = start;
        }
        all
    }

    fn expected(&self, what: &str) -> String {
        match self.peek() {
            "" => format!("expected {what} at the end"),
            token => format!("expected {what} at {token:?}"),
        }
    }

    fn any(&mut self) -> Parsed {
        self.joined(&["or", "||", "|"], Self::all, Tree::Any)
    }

    fn all(&mut self) -> Parsed {
        self.joined(&["and", "&&", "&"], Self::term, Tree::All)
    }

    fn joined(
        &mut self,
        separators: &[&str],
        part: fn(&mut Self) -> Parsed,
        join: fn(Vec<Tree<Number>>) -> Tree<Number>,
    ) -> Parsed {
        let mut parts = vec![part(self)?];
        while self.take(separators) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn term(&mut self) -> Parsed {
        if self.depth > MAX_DEPTH {
            return Err(format!("a check may nest at most {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let tree = if self.take(&["not", "!", "~"]) {
            Tree::Not(Box::new(self.term()?))
        } else if self.take(&["(", "["]) {
            let inner = self.any()?;
            self.take(&[")", "]"]).then_some(inner).ok_or_else(|| self.expected("`)`"))?
        } else {
            self.test()?
        };
        self.depth -= 1;
        Ok(tree)
    }

    /// A name, or a comparison such as `x > 1`, `> 1`, `1 < x` or `0 <= abs(x) < 1`.
    fn test(&mut self) -> Parsed {
        let start = self.rest;
        let before = self.take_if(Number::parse).and_then(|n| Some((n, self.take_if(relation)?)));
        if before.is_none() {
            self.rest = start;
            if let Some(check) = self.take_if(named) {
                self.take_all(&["(", "x", ")"]);
                return Ok(Tree::Named(check));
            }
        }
        let absolute = self.take_all(&["abs", "(", "x", ")"]) || self.take_all(&["|", "x", "|"]);
        if !absolute && !self.take(&["x"]) && (before.is_some() || relation(self.peek()).is_none())
        {
            let names = NAMES.map(|row| row.1).join(" ");
            let expected = self.expected("a check");
            return Err(format!("{expected}: use a comparison such as abs(x) > 1e4, or {names}"));
        }
        let mut parts = Vec::new();
        if let Some((number, Relation { less, equal, greater })) = before {
            let relation = Relation { less: greater, equal, greater: less };
            parts.push(Tree::Compare { absolute, relation, number });
        }
        if let Some(relation) = self.take_if(relation) {
            parts.push(Tree::Compare { absolute, relation, number: self.number()? });
        }
        if parts.is_empty() {
            Err(self.expected("one of < <= > >= == !="))
        } else {
            Ok(Tree::All(parts))
        }
    }

    fn number(&mut self) -> Parsed<Number> {
        if self.peek() == "nan" {
            return Err("nothing compares equal to NaN: write `nan` or `not nan`".into());
        }
        let sign = if self.take(&["-"]) { "-" } else { "" };
        self.take_if(|token| Number::parse(&[sign, token].concat()))
            .ok_or_else(|| self.expected("a number"))
    }
}

fn relation(token: &str) -> Option<Relation> {
    let (less, equal, greater) = match token {
        "<" => (true, false, false),
        "<=" => (true, true, false),
        "==" | "=" => (false, true, false),
        "!=" | "≠" => (true, false, true),
        ">=" => (false, true, true),
        ">" => (false, false, true),
        _ => return None,
    };
    Some(Relation { less, equal, greater })
}

/// Also takes NumPy's spellings, such as `isnan` and `isposinf`.
fn named(token: &str) -> Option<Check> {
    let squeezed = token.replace(['-', '_'], "");
    let name = squeezed.strip_prefix("is").unwrap_or(&squeezed);
    match token {
        "+inf" => Some(Check::PosInf),
        "-inf" => Some(Check::NegInf),
        _ => NAMES.into_iter().find(|row| row.1.replace('-', "") == name).map(|row| row.0),
    }
}

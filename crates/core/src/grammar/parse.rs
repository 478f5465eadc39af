//! Recursive descent, with one function for each of Python's levels of precedence.

use std::ops::Range;

use super::tokens::{first_token, starts_number, starts_word, unquoted};
use super::{Call, Form, Mistake, Node, Number, Operator, Property, Relation};

const MAX_BYTES: usize = 2000;
const MAX_DEPTH: usize = 32;
/// A function may be written as these libraries name it.
const LIBRARIES: [&str; 8] =
    ["np.linalg.", "torch.linalg.", "np.", "numpy.", "jnp.", "torch.", "f.", "math."];

type Parsed<T = Node> = Result<T, Mistake>;

pub(crate) fn parse_expression(text: &str) -> Parsed {
    Parser::new(text)?.whole()
}

/// The same, but a lone `nan` or `finite` asks about `x`.
pub(crate) fn parse_check(text: &str) -> Parsed {
    let mut parser = Parser::new(text)?;
    parser.whole().map(|node| parser.as_test(node))
}

struct Parser<'a> {
    text: &'a str,
    /// Where the last token that was taken ends.
    end: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Parsed<Self> {
        if text.len() > MAX_BYTES {
            let message = format!("an expression or a check may have at most {MAX_BYTES} bytes");
            return Err(Mistake::new(0..0, message));
        }
        Ok(Self { text, end: 0, depth: 0 })
    }

    /// Where the next token starts.
    fn start(&self) -> usize {
        self.text.len() - self.text[self.end..].trim_start().len()
    }

    fn peek(&self) -> &'a str {
        first_token(&self.text[self.start()..])
    }

    fn next_place(&self) -> Range<usize> {
        self.start()..self.start() + self.peek().len()
    }

    fn advance(&mut self) {
        self.end = self.next_place().end;
    }

    fn take_if<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let value = read(&self.peek().to_lowercase().replace('−', "-"))?;
        self.advance();
        Some(value)
    }

    fn take(&mut self, choices: &[&str]) -> bool {
        self.take_if(|token| choices.contains(&token).then_some(())).is_some()
    }

    /// Takes one of each of the choices in turn, or nothing.
    fn take_all(&mut self, choices: &[&[&str]]) -> bool {
        let before = self.end;
        let has_all = choices.iter().all(|choices| self.take(choices));
        if !has_all {
            self.end = before;
        }
        has_all
    }

    fn expected(&self, what: &str) -> Mistake {
        let message = match self.peek() {
            "" => format!("expected {what} at the end"),
            "^" => "a power is written **".into(),
            "@" | "%" => format!("there is no {} operator", self.peek()),
            token => format!("expected {what} at {token:?}"),
        };
        Mistake::new(self.next_place(), message)
    }

    fn node(&self, start: usize, form: Form) -> Node {
        Node { place: start..self.end, form }
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH + 1 {
            let message = format!("an expression or a check may nest at most {MAX_DEPTH} deep");
            return Err(Mistake::new(self.next_place(), message));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Where a truth value is wanted, a word such as `nan` or `zero` asks that of `x`.
    fn as_test(&self, node: Node) -> Node {
        let Some(property) = Property::named(&self.text[node.place.clone()]) else { return node };
        let unsaid = Node { place: node.place.end..node.place.end, form: Form::Selected };
        Node { form: Form::Is(property, Box::new(unsaid)), ..node }
    }

    fn whole(&mut self) -> Parsed {
        let node = self.any()?;
        if self.peek().is_empty() {
            Ok(node)
        } else {
            Err(self.expected("an operator, `and` or `or`"))
        }
    }

    fn any(&mut self) -> Parsed {
        self.joined(&["or", "||", "|"], Self::all, Form::Any)
    }

    fn all(&mut self) -> Parsed {
        self.joined(&["and", "&&", "&"], Self::negation, Form::All)
    }

    fn joined(
        &mut self,
        separators: &[&str],
        part: fn(&mut Self) -> Parsed,
        join: fn(Vec<Node>) -> Form,
    ) -> Parsed {
        let start = self.start();
        let mut parts = vec![part(self)?];
        let mut looks_bitwise = false;
        while let Some(separator) =
            self.take_if(|token| separators.iter().find(|known| **known == token))
        {
            looks_bitwise |= separator.len() == 1;
            parts.push(part(self)?);
        }
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let operands = parts.into_iter().map(|part| self.logical_operand(part, looks_bitwise));
        Ok(self.node(start, join(operands.collect())))
    }

    /// NumPy's `&`, `|` and `~` work on the bits of integers, so here they take only truth values.
    fn logical_operand(&self, node: Node, looks_bitwise: bool) -> Node {
        let node = self.as_test(node);
        match node.form {
            Form::Is(..) | Form::Not(_) | Form::Comparison(..) | Form::All(_) | Form::Any(_) => {
                node
            }
            _ if looks_bitwise => {
                Node { place: node.place.clone(), form: Form::Truth(node.into()) }
            }
            _ => node,
        }
    }

    fn negation(&mut self) -> Parsed {
        let start = self.start();
        let looks_bitwise = self.peek() == "~";
        if !self.take(&["not", "!", "~"]) {
            return self.comparison();
        }
        let inner = self.deeper(Self::negation)?;
        Ok(self.node(start, Form::Not(Box::new(self.logical_operand(inner, looks_bitwise)))))
    }

    /// Such as `x > 1`, `0 <= abs(x) < 1`, or `> 1` with `x` left unsaid.
    fn comparison(&mut self) -> Parsed {
        let start = self.start();
        let first = match relation(self.peek()) {
            Some(_) => Node { place: start..start, form: Form::Selected },
            None => self.sum()?,
        };
        let mut rest = Vec::new();
        while let Some(relation) = self.take_if(relation) {
            rest.push((relation, self.sum()?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        let operands = rest.iter().map(|(_, operand)| operand);
        if let Some(nan) =
            operands.chain([&first]).find(|operand| matches!(operand.form, Form::Nan))
        {
            return Err(nan.mistake("nothing compares equal to NaN: write `nan` or `isnan(x)`"));
        }
        Ok(self.node(start, Form::Comparison(Box::new(first), rest)))
    }

    fn sum(&mut self) -> Parsed {
        self.arithmetic([("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.arithmetic([("*", Operator::Multiply), ("/", Operator::Divide)], Self::signed)
    }

    fn arithmetic(
        &mut self,
        operators: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Parsed,
    ) -> Parsed {
        let start = self.start();
        let first = operand(self)?;
        let read = |token: &str| operators.into_iter().find(|(sign, _)| *sign == token);
        let mut rest = Vec::new();
        while let Some((_, operator)) = self.take_if(read) {
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.node(start, Form::Arithmetic(Box::new(first), rest))
        })
    }

    fn signed(&mut self) -> Parsed {
        let start = self.start();
        for (sign, name) in [("-", "neg-inf"), ("+", "pos-inf")] {
            if self.take_all(&[&[sign], &["inf"], &["("]]) {
                let form = self.deeper(|parser| parser.call(name, start..parser.end))?;
                return Ok(self.node(start, form));
            }
        }
        let is_negative = self.take(&["-"]);
        if !is_negative && !self.take(&["+"]) {
            return self.power();
        }
        let operand = self.deeper(Self::signed)?;
        // The sign becomes part of a number, so that `+inf` can be told from `inf`.
        let form = match operand.form {
            Form::Number(number) => {
                Form::Number(if is_negative { number.negated() } else { number })
            }
            _ if is_negative => Form::Negate(Box::new(operand)),
            _ => return Ok(operand),
        };
        Ok(self.node(start, form))
    }

    fn power(&mut self) -> Parsed {
        let start = self.start();
        let base = self.primary().and_then(|base| self.indexed(start, base))?;
        if !self.take(&["**"]) {
            return Ok(base);
        }
        let exponent = self.deeper(Self::signed)?;
        Ok(self.node(start, Form::Arithmetic(Box::new(base), vec![(Operator::Power, exponent)])))
    }

    fn indexed(&mut self, start: usize, base: Node) -> Parsed {
        let opening = self.start();
        if !self.take(&["["]) {
            return Ok(base);
        }
        let Some(len) = self.text[opening..].find(']') else {
            return Err(Mistake::new(opening..opening + 1, "this `[` is not closed"));
        };
        self.end = opening + len + 1;
        let slice = self.text[opening..self.end].parse();
        let slice = slice.map_err(|error| {
            let place = opening..self.end;
            if self.text[opening + 1..self.end].contains(['[', '<', '>', '=']) {
                Mistake::new(place, "an index cannot be a list or a mask; try where(x > 1, x, 0)")
            } else {
                Mistake::new(place, error)
            }
        })?;
        let node = self.node(start, Form::Index(Box::new(base), slice));
        self.deeper(|parser| parser.indexed(start, node))
    }

    fn primary(&mut self) -> Parsed {
        let start = self.start();
        let token = self.peek();
        if self.take(&["(", "["]) {
            return self.deeper(|parser| parser.bracketed(start));
        }
        if self.take(&["|"]) {
            let arguments = vec![self.deeper(Self::sum)?];
            if !self.take(&["|"]) {
                return Err(self.expected("`|`"));
            }
            let name_place = start..self.end;
            let call = Call { name: "abs".into(), name_place, arguments, keeps_axes: false };
            return Ok(self.node(start, Form::Call(call)));
        }
        let word = token.to_lowercase().replace('−', "-");
        let word = match without_library(&word) {
            constant @ ("nan" | "inf") => constant.to_owned(),
            _ => word,
        };
        let is_word = token.starts_with(starts_word) && !["and", "or", "not"].contains(&&*word);
        if !is_word && !starts_number(token) && !token.starts_with('`') {
            return Err(self.expected("a name or a number"));
        }
        self.advance();
        let place = start..self.end;
        let form = match word.as_str() {
            _ if is_word && self.take(&["("]) => self.deeper(|parser| parser.call(&word, place))?,
            "x" => Form::Selected,
            "nan" => Form::Nan,
            _ if token.starts_with('`') => Form::Name(
                unquoted(token).ok_or(Mistake::new(place, "this backtick is not closed"))?,
            ),
            _ => match Number::parse(&word) {
                Some(number) => Form::Number(number),
                None if is_word => Form::Name(token.into()),
                None => return Err(Mistake::new(place, format!("{token} is not a number"))),
            },
        };
        Ok(self.node(start, form))
    }

    /// After the opening bracket.
    fn bracketed(&mut self, start: usize) -> Parsed {
        let mut items = vec![self.any()?];
        let is_tuple = self.peek() == ",";
        while self.take(&[","]) && ![")", "]"].contains(&self.peek()) {
            items.push(self.any()?);
        }
        if !self.take(&[")", "]"]) {
            return Err(self.expected("`)`"));
        }
        Ok(if is_tuple { self.node(start, Form::Tuple(items)) } else { items.remove(0) })
    }

    /// After the opening bracket.
    fn call(&mut self, word: &str, name_place: Range<usize>) -> Parsed<Form> {
        let name = without_library(word).to_owned();
        let mut call = Call { name, name_place, arguments: Vec::new(), keeps_axes: false };
        while !self.take(&[")"]) {
            self.argument(&mut call)?;
            if !self.take(&[","]) && self.peek() != ")" {
                return Err(self.expected("`,` or `)`"));
            }
        }
        Ok(match Property::named(&call.name) {
            Some(property) if call.arguments.len() == 1 => {
                Form::Is(property, Box::new(call.arguments.remove(0)))
            }
            _ => Form::Call(call),
        })
    }

    fn argument(&mut self, call: &mut Call) -> Parsed<()> {
        if self.take_all(&[&["keepdims", "keepdim"], &["="]]) {
            call.keeps_axes = self.take(&["true"]);
            if !call.keeps_axes && !self.take(&["false"]) {
                return Err(self.expected("True or False"));
            }
            return Ok(());
        }
        let keyword = self.next_place();
        if self.take_all(&[&["ddof", "unbiased", "correction", "ord", "p", "dtype"], &["="]]) {
            return Err(Mistake::new(keyword, "the only keywords are axis, dim and keepdims"));
        }
        self.take_all(&[&["axis", "dim"], &["="]]);
        match self.any()? {
            Node { form: Form::Tuple(items), .. } => call.arguments.extend(items),
            condition if call.name == "where" && call.arguments.is_empty() => {
                call.arguments.push(self.as_test(condition));
            }
            argument => call.arguments.push(argument),
        }
        Ok(())
    }
}

fn without_library(word: &str) -> &str {
    LIBRARIES.iter().find_map(|library| word.strip_prefix(library)).unwrap_or(word)
}

fn relation(token: &str) -> Option<Relation> {
    let (less, equal, greater) = match token {
        "<" => (true, false, false),
        "<=" | "≤" => (true, true, false),
        "==" | "=" => (false, true, false),
        "!=" | "≠" => (true, false, true),
        ">=" | "≥" => (false, true, true),
        ">" => (false, false, true),
        _ => return None,
    };
    Some(Relation { less, equal, greater })
}

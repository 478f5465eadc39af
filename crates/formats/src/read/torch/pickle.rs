//! Pickle as data. Nothing is imported or called: a call becomes a node that holds its arguments.

use std::rc::Rc;

use crate::read::budget::Budget;
use crate::read::bytes::{Bytes, Cursor};
use crate::read::fault::Fault;

const MAX_OPERATIONS: usize = 20_000_000;
const LONGEST_COPIED_TEXT: usize = 512;

#[derive(Clone)]
pub(super) enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<str>),
    /// Left where it lies in the file.
    Bytes(Rc<Bytes>),
    /// UTF-8, left there too. It may be a whole array.
    LongText(Rc<Bytes>),
    /// `module.name`.
    Global(Rc<str>),
    /// A place in [`Pickle::nodes`], so that a cycle owns nothing.
    Node(usize),
}

/// A tuple, list, dictionary, call or reference to a storage.
#[derive(Default)]
pub(super) struct Node {
    /// What would have been called.
    pub class: Option<Rc<str>>,
    /// The items, or the call's arguments followed by anything appended.
    pub items: Vec<Value>,
    pub pairs: Vec<(Value, Value)>,
    pub state: Option<Value>,
}

impl Node {
    /// The package and the name of what would have been called.
    pub fn class_parts(&self) -> Option<(&str, &str)> {
        let class = self.class.as_deref()?;
        class.split('.').next().zip(class.rsplit('.').next())
    }
}

pub(super) struct Pickle {
    pub nodes: Vec<Node>,
    pub root: Value,
}

impl Pickle {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self, Fault> {
        let mut machine = Machine { budget: Budget::for_pickle(), ..Machine::default() };
        for _ in 0..MAX_OPERATIONS {
            match cursor.number(1)? as u8 {
                b'.' => return Ok(Self { root: machine.pop()?, nodes: machine.nodes }),
                operation => machine.step(operation, cursor)?,
            }
            machine
                .budget
                .allows(2 * (size_of_val(&*machine.stack) + size_of_val(&*machine.marks)))?;
        }
        Err(Fault::OverLimit(format!(
            "its pickle has more than {MAX_OPERATIONS} operations, the limit"
        )))
    }

    pub fn node(&self, value: &Value) -> Option<&Node> {
        if let Value::Node(place) = value { self.nodes.get(*place) } else { None }
    }

    /// An attribute of an object. One with slots has its attributes second in a pair.
    pub fn field(&self, object: &Value, name: &str) -> Option<&Value> {
        let state = self.node(self.node(object)?.state.as_ref()?)?;
        let of_slots = state.items.iter().filter_map(|part| self.node(part));
        let mut pairs = [state].into_iter().chain(of_slots).flat_map(|node| &node.pairs);
        pairs.find(|(key, _)| matches!(key, Value::Text(key) if **key == *name)).map(|pair| &pair.1)
    }
}

#[derive(Default)]
struct Machine {
    nodes: Vec<Node>,
    stack: Vec<Value>,
    marks: Vec<usize>,
    /// Writers number its places from 0.
    memo: Vec<Option<Value>>,
    /// For all that is not on the stack.
    budget: Budget,
}

fn damaged() -> Fault {
    "its pickle is damaged".into()
}

fn line(cursor: &mut Cursor<'_>) -> Result<String, Fault> {
    let mut line = Vec::new();
    while line.len() < 4096 {
        match cursor.number(1)? as u8 {
            b'\n' => return Ok(String::from_utf8_lossy(&line).into_owned()),
            byte => line.push(byte),
        }
    }
    Err(damaged())
}

/// `size` is the width of the length that comes first.
fn blob(cursor: &mut Cursor<'_>, size: usize) -> Result<Rc<Bytes>, Fault> {
    cursor.number(size).and_then(|len| left_in_place(cursor, len as usize))
}

fn left_in_place(cursor: &mut Cursor<'_>, len: usize) -> Result<Rc<Bytes>, Fault> {
    cursor.skip(len).and_then(|start| cursor.bytes.part(start, len)).map(Rc::new)
}

/// `long` makes the value of one that is too long to copy.
fn text(
    cursor: &mut Cursor<'_>,
    size: usize,
    long: fn(Rc<Bytes>) -> Value,
) -> Result<Value, Fault> {
    let len = cursor.number(size)? as usize;
    if len > LONGEST_COPIED_TEXT {
        return left_in_place(cursor, len).map(long);
    }
    let bytes = cursor.take(len)?;
    // Python 2 keeps raw bytes in strings, and latin-1 loses none of them.
    Ok(Value::Text(str::from_utf8(bytes).map_or_else(
        |_| bytes.iter().copied().map(char::from).collect::<String>().into(),
        Rc::from,
    )))
}

fn long(cursor: &mut Cursor<'_>, size: usize) -> Result<Value, Fault> {
    Ok(match cursor.number(size)? as usize {
        0 => Value::Int(0),
        len @ 1..=8 => Value::Int((cursor.number(len)? << (64 - 8 * len)) as i64 >> (64 - 8 * len)),
        len => cursor.skip(len).map(|_| Value::None)?,
    })
}

impl Machine {
    fn pop(&mut self) -> Result<Value, Fault> {
        self.stack.pop().ok_or_else(damaged)
    }

    fn pop_some(&mut self, count: usize) -> Result<Vec<Value>, Fault> {
        let start = self.stack.len().checked_sub(count).ok_or_else(damaged)?;
        self.budget.spend(2 * count * size_of::<Value>())?;
        Ok(self.stack.split_off(start))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Value>, Fault> {
        let mark = self.marks.pop().ok_or_else(damaged)?;
        self.pop_some(self.stack.len().saturating_sub(mark))
    }

    fn add(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value::Node(self.nodes.len() - 1)
    }

    fn top(&mut self) -> Result<&mut Node, Fault> {
        if let Some(Value::Node(place)) = self.stack.last() {
            Ok(&mut self.nodes[*place])
        } else {
            Err(damaged())
        }
    }

    fn call(&mut self, callable: &Value, items: Vec<Value>) -> Value {
        let class =
            if let Value::Global(name) = callable { name.clone() } else { "unknown".into() };
        self.add(Node { class: Some(class), items, ..Node::default() })
    }

    /// The operations that push nothing, or else one that pushes a value.
    fn step(&mut self, operation: u8, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        match operation {
            0x80 => drop(cursor.skip(1)?),
            0x95 => drop(cursor.skip(8)?),
            0x98 => {}
            b'(' => self.marks.push(self.stack.len()),
            b'0' => drop(self.pop()?),
            b'1' => drop(self.pop_to_mark()?),
            b'q' | b'r' | b'p' | 0x94 => {
                let key =
                    if operation == 0x94 { self.memo.len() } else { memo_key(operation, cursor)? };
                let added = key.saturating_add(1).saturating_sub(self.memo.len());
                self.budget.spend(added.saturating_mul(2 * size_of::<Value>()))?;
                self.memo.resize(self.memo.len() + added, None);
                self.memo[key] = Some(self.stack.last().ok_or_else(damaged)?.clone());
            }
            b'a' | b'e' | 0x90 => {
                let items = if operation == b'a' { self.pop_some(1) } else { self.pop_to_mark() }?;
                self.top()?.items.extend(items);
            }
            b's' | b'u' => {
                let items = if operation == b's' { self.pop_some(2) } else { self.pop_to_mark() }?;
                self.top()?.pairs.extend(pairs(&items));
            }
            b'b' => {
                let state = self.pop()?;
                let object = self.top()?;
                object.state = Some(state);
                // Its raw values follow in the middle of the pickle.
                if object.class_parts().is_some_and(|(_, name)| name == "NumpyArrayWrapper") {
                    let why = "this is a joblib file, which is not read; save its arrays with pickle or NumPy";
                    return Err(Fault::Foreign(why.into()));
                }
            }
            _ => {
                let nodes = self.nodes.len();
                let value = self.produce(operation, cursor)?;
                self.budget.spend(match &value {
                    _ if self.nodes.len() > nodes => {
                        2 * size_of::<Node>() + size_of_val(&*self.nodes[nodes].items)
                    }
                    Value::Text(text) | Value::Global(text) if Rc::strong_count(text) == 1 => {
                        // Twice over, because copying text is what takes the time.
                        32 + 2 * text.len()
                    }
                    Value::Bytes(_) | Value::LongText(_) => 2 * size_of::<Bytes>(),
                    _ => 0,
                })?;
                self.stack.push(value);
            }
        }
        Ok(())
    }

    fn produce(&mut self, operation: u8, cursor: &mut Cursor<'_>) -> Result<Value, Fault> {
        let sequence = |items| Node { items, ..Node::default() };
        Ok(match operation {
            b'N' => Value::None,
            0x88 | 0x89 => Value::Bool(operation == 0x88),
            b'K' => Value::Int(cursor.number(1)? as i64),
            b'M' => Value::Int(cursor.number(2)? as i64),
            b'J' => Value::Int((cursor.number(4)? as i32).into()),
            0x8a => long(cursor, 1)?,
            0x8b => long(cursor, 4)?,
            b'I' | b'L' => {
                line(cursor)?.trim_end_matches('L').parse().map_or(Value::None, Value::Int)
            }
            b'F' => line(cursor)?.parse().map_or(Value::None, Value::Float),
            b'G' => Value::Float(f64::from_bits(cursor.number(8)?.swap_bytes())),
            b'S' | b'V' => Value::Text(line(cursor)?.trim_matches('\'').into()),
            0x8c | b'U' => text(cursor, 1, Value::LongText)?,
            b'X' => text(cursor, 4, Value::LongText)?,
            b'T' => text(cursor, 4, Value::Bytes)?,
            0x8d => text(cursor, 8, Value::LongText)?,
            b'C' => Value::Bytes(blob(cursor, 1)?),
            b'B' => Value::Bytes(blob(cursor, 4)?),
            0x8e | 0x96 => Value::Bytes(blob(cursor, 8)?),
            b'c' => Value::Global(format!("{}.{}", line(cursor)?, line(cursor)?).into()),
            0x93 => match &self.pop_some(2)?[..] {
                [Value::Text(module), Value::Text(name)] if module.len() + name.len() < 4096 => {
                    Value::Global(format!("{module}.{name}").into())
                }
                _ => return Err(damaged()),
            },
            b'2' => self.stack.last().ok_or_else(damaged)?.clone(),
            b'h' | b'j' | b'g' => self
                .memo
                .get(memo_key(operation, cursor)?)
                .cloned()
                .flatten()
                .ok_or_else(damaged)?,
            b')' | b']' | b'}' | 0x8f => self.add(Node::default()),
            0x85..=0x87 => self
                .pop_some(usize::from(operation - 0x84))
                .map(|items| self.add(sequence(items)))?,
            b't' | b'l' | 0x91 => self.pop_to_mark().map(|items| self.add(sequence(items)))?,
            b'd' => self.pop_to_mark().map(|items| {
                self.add(Node { pairs: pairs(&items).collect(), ..Node::default() })
            })?,
            b'Q' => {
                self.pop().map(|id| self.call(&Value::Global("persistent".into()), vec![id]))?
            }
            b'R' | 0x81 | 0x92 => {
                let parts = self.pop_some(if operation == 0x92 { 3 } else { 2 })?;
                let Value::Node(arguments) = parts[1] else { return Err(damaged()) };
                // Few calls have many arguments, and a shared tuple must not be copied without bound.
                let mut items = match &self.nodes[arguments].items {
                    items if items.len() <= 16 => items.clone(),
                    _ => vec![parts[1].clone()],
                };
                // The keyword arguments, if there are any.
                items.extend(parts.get(2).cloned());
                self.call(&parts[0], items)
            }
            b'o' => match self.pop_to_mark()?.split_first() {
                Some((callable, items)) => self.call(callable, items.to_vec()),
                None => return Err(damaged()),
            },
            0x97 => {
                let why = "its pickle has its arrays out of band, so they are not in this file";
                return Err(Fault::Unsupported(why.into()));
            }
            _ => {
                return Err(Fault::Damaged(format!(
                    "its pickle has the unknown operation {operation:#04x}"
                )));
            }
        })
    }
}

fn memo_key(operation: u8, cursor: &mut Cursor<'_>) -> Result<usize, Fault> {
    match operation {
        b'q' | b'h' => Ok(cursor.number(1)? as usize),
        b'r' | b'j' => Ok(cursor.number(4)? as usize),
        _ => line(cursor)?.parse().map_err(|_| damaged()),
    }
}

fn pairs(items: &[Value]) -> impl Iterator<Item = (Value, Value)> {
    items.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone()))
}

pub(super) fn count(value: &Value) -> Option<usize> {
    if let Value::Int(number) = value { usize::try_from(*number).ok() } else { None }
}

/// `torch.Size` holds its tuple as an argument.
pub(super) fn counts(pickle: &Pickle, value: &Value) -> Option<Vec<usize>> {
    let node = pickle.node(value)?;
    let node = if node.class.is_some() { pickle.node(node.items.first()?)? } else { node };
    node.items.iter().take(100).map(count).collect()
}

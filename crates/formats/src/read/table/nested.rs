//! Lists within lists: JSON, and what Python and NumPy print.

use tensor_tui_core::internal::MAX_RANK;

use super::parsed::{Parsed, not_a_number, on_line};
use super::{cells, number};
use crate::read::fault::Fault;

pub(super) fn starts_here(line: &str) -> bool {
    let Some(rest) = line.trim_start().strip_prefix('[') else { return false };
    // A title, or a column's name, may be in brackets too.
    words(rest).next().is_none_or(|word| ["[", "]"].contains(&word) || value_of(word).is_some())
}

/// Each bracket and each comma is a word of its own.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split_whitespace().flat_map(|part| part.split_inclusive(['[', ']', ',']));
    let cut = |part| {
        let value = str::trim_end_matches(part, ['[', ']', ',']);
        [value, &part[value.len()..]]
    };
    parts.flat_map(cut).filter(|word| !word.is_empty())
}

/// JSON has no NaN, so some writers put it in quotes.
fn value_of(word: &str) -> Option<f64> {
    number::parse(word.trim_matches(['"', '\'']))
}

#[derive(Default)]
struct Lists {
    /// How many items each open list has so far.
    open: Vec<usize>,
    /// The length of the lists at each depth, once one has been closed.
    lengths: Vec<Option<usize>>,
    /// How deep the numbers lie.
    rank: Option<usize>,
}

impl Lists {
    fn count_item(&mut self) {
        if let Some(count) = self.open.last_mut() {
            *count += 1;
        }
    }

    fn open(&mut self) -> Result<(), String> {
        if self.open.len() == MAX_RANK {
            return Err(format!("its lists nest over {MAX_RANK} deep, the limit"));
        }
        if self.rank == Some(self.open.len()) {
            return Err("a list stands among numbers".into());
        }
        self.count_item();
        self.open.push(0);
        self.lengths.resize(self.lengths.len().max(self.open.len()), None);
        Ok(())
    }

    fn close(&mut self) -> Result<(), String> {
        let len = self.open.pop().unwrap_or(0);
        match *self.lengths[self.open.len()].get_or_insert(len) {
            expected if expected == len => Ok(()),
            expected => {
                Err(format!("a list has {len} items, and the earlier ones have {expected}"))
            }
        }
    }

    fn number(&mut self) -> Result<(), String> {
        self.count_item();
        self.rank = Some(self.open.len());
        if self.lengths.len() == self.open.len() {
            Ok(())
        } else {
            Err("a number stands among lists".into())
        }
    }
}

pub(super) fn parse<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Parsed, Fault> {
    let mut parsed = Parsed::default();
    let mut lists = Lists::default();
    let mut last = (0, "");
    for (line, text) in lines.filter(|(_, text)| !cells::is_comment(text)) {
        for word in words(text) {
            let step = match word {
                _ if lists.open.is_empty() && !lists.lengths.is_empty() => {
                    Err("more follows the end of the outermost list".into())
                }
                "[" => lists.open(),
                "]" => lists.close(),
                "," if ["[", ","].contains(&last.1) => {
                    Err("a value is missing before a comma".into())
                }
                "," => Ok(()),
                _ => {
                    let value = value_of(word).ok_or_else(|| not_a_number(line, word))?;
                    if parsed.notes.is_empty() && number::is_rounded(word, value) {
                        parsed.notes.push(number::note_of_rounding(line));
                    }
                    parsed.values.push(value);
                    lists.number()
                }
            };
            step.map_err(|what| on_line(line, what))?;
            last = (line, word);
        }
    }
    if !lists.open.is_empty() {
        return Err(on_line(last.0, "the file ends inside a list, so it is truncated"));
    }
    Ok(Parsed { shape: lists.lengths.into_iter().flatten().collect(), ..parsed })
}

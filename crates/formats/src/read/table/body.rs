//! The rows of a table, which must be of one length, with or without a separator at their end.

use super::commas::Commas;
use super::number;
use super::parsed::{Parsed, not_a_number};
use crate::read::fault::Fault;

pub(super) fn counts_from_zero(cells: &[&str]) -> bool {
    cells.iter().zip(0..).all(|(cell, place): (_, usize)| *cell == place.to_string())
}

#[derive(Default)]
pub(super) struct Table {
    /// `width` of them for each row.
    values: Vec<f64>,
    /// How many cells the first row has, less an empty last one.
    pub width: usize,
    pub first_line: usize,
    /// For each row, one more cell: NaN where it is empty, and `None` where the row lacks it.
    extra: Vec<Option<f64>>,
    /// The first lines that have a value in that cell, and that lack it.
    first_longer: Option<usize>,
    first_shorter: Option<usize>,
    starts_like_a_header: bool,
    pub commas: Commas,
    notes: Vec<String>,
}

impl Table {
    pub fn add(&mut self, line: usize, text: &str, cells: &[&str]) -> Result<(), Fault> {
        let ends_empty = cells.last().is_some_and(|cell| cell.is_empty());
        if self.extra.is_empty() {
            self.first_line = line;
            self.width = cells.len() - usize::from(ends_empty);
            self.starts_like_a_header = cells.len() > 2 && counts_from_zero(cells);
            self.first_shorter = (!ends_empty).then_some(line);
        }
        let mut values = Vec::with_capacity(cells.len());
        for cell in cells {
            let value = if cell.is_empty() { Some(f64::NAN) } else { number::parse(cell) };
            let value = value.ok_or_else(|| not_a_number(line, cell))?;
            if self.notes.is_empty() && number::is_rounded(cell, value) {
                self.notes.push(number::note_of_rounding(line));
            }
            values.push(value);
        }
        match cells.len().checked_sub(self.width) {
            Some(0) => drop(self.first_shorter.get_or_insert(line)),
            Some(1) if !ends_empty => drop(self.first_longer.get_or_insert(line)),
            Some(1) => {}
            _ => {
                return Err(ragged(
                    line,
                    cells.len() - usize::from(ends_empty),
                    self.first_line,
                    self.width,
                ));
            }
        }
        if let Some((longer, shorter)) = self.first_longer.zip(self.first_shorter) {
            let sides = [(longer, self.width + 1), (shorter, self.width)];
            let [(line, len), (other, others)] =
                if longer > shorter { sides } else { [sides[1], sides[0]] };
            return Err(ragged(line, len, other, others));
        }
        // Where the other rows end in a separator, a row that ends in one too early has lost a value.
        if cells.len() == self.width
            && ends_empty
            && self.extra.first().is_some_and(Option::is_some)
        {
            return Err(ragged(line, self.width - 1, self.first_line, self.width));
        }
        self.commas.note_row(line, text, cells);
        self.extra.push(values.get(self.width).copied());
        self.values.extend(&values[..self.width]);
        Ok(())
    }

    /// `None` unless the cells name the columns. An empty last cell is a column only if it is named.
    pub fn labels_from(&self, cells: &[&str]) -> Option<Vec<String>> {
        let cells = cells.strip_suffix(&[""]).unwrap_or(cells);
        let fits = match cells.len().checked_sub(self.width)? {
            0 => self.first_longer.is_none(),
            1 => self.first_shorter.is_none(),
            _ => false,
        };
        let are_names = cells.iter().skip(1).all(|cell| !cell.is_empty());
        (fits && are_names).then(|| cells.iter().map(|cell| (*cell).into()).collect())
    }

    pub fn finish(mut self, labels: Vec<String>, title: Vec<String>) -> Parsed {
        let rows = self.extra.len();
        if self.first_longer.is_some() || labels.len() > self.width {
            let row = |nth: usize| {
                self.values[nth * self.width..][..self.width].iter().copied().chain(self.extra[nth])
            };
            self.values = (0..rows).flat_map(row).collect();
            self.width += 1;
        }
        if self.starts_like_a_header
            && labels.is_empty()
            && self.values.iter().any(|value| value.fract() != 0.0)
        {
            let line = self.first_line;
            self.notes.push(format!(
                "line {line} is read as values; if it numbers the columns, start it with #"
            ));
        }
        Parsed {
            values: self.values,
            shape: vec![rows, self.width],
            labels,
            title,
            notes: self.notes,
        }
    }
}

fn ragged(line: usize, len: usize, other_line: usize, other_len: usize) -> Fault {
    let values = if len == 1 { "value" } else { "values" };
    Fault::Damaged(format!("line {line} has {len} {values}, but line {other_line} has {other_len}"))
}

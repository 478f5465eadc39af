//! Telling whether the commas in a table can be read in more than one way.

use super::parsed::{on_line, quoted};
use crate::read::fault::Fault;

/// What the cells have shown so far. Each is the first such line, and its cell.
#[derive(Default)]
pub(super) struct Commas {
    with_point: Option<(usize, String)>,
    with_comma: Option<(usize, String)>,
    /// Whether some comma cannot be a separator of thousands.
    is_decimal: bool,
    /// Where a comma separates two cells of digits, of which the second is only usual as decimals.
    like_decimals: Option<(usize, String)>,
    /// Whether some row cannot be one number with a decimal comma.
    is_separator: bool,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn unsigned(text: &str) -> &str {
    text.trim_start_matches(['-', '+'])
}

impl Commas {
    /// `text` is the line, and its cells are numbers or empty.
    pub fn note_row(&mut self, line: usize, text: &str, cells: &[&str]) {
        for cell in cells {
            if let Some((whole, rest)) = unsigned(cell).split_once(',') {
                self.with_comma.get_or_insert_with(|| (line, quoted(cell)));
                self.is_decimal |= whole.len() > 3
                    || whole.starts_with('0')
                    || rest.len() != 3
                    || !is_digits(rest);
            } else if self.with_point.is_none() && cell.contains('.') {
                self.with_point = Some((line, quoted(cell)));
            }
        }
        let decimals = text.trim().split_once(',').filter(|(whole, rest)| {
            is_digits(unsigned(whole))
                && rest.starts_with(|c: char| c.is_ascii_digit())
                && !rest.contains('.')
        });
        match (decimals, cells) {
            (Some((whole, rest)), [_, _]) => {
                let has_leading_zero =
                    rest.starts_with('0') && rest[1..].starts_with(|c: char| c.is_ascii_digit());
                if has_leading_zero || whole == "-0" {
                    self.like_decimals.get_or_insert_with(|| (line, quoted(text.trim())));
                }
            }
            _ => self.is_separator = true,
        }
    }

    /// Where a comma separates the cells, whether every row could as well be one number.
    pub fn may_be_one_column(&self) -> bool {
        !self.is_separator
    }

    /// Where semicolons separate the cells, that is because the comma is the decimal mark.
    pub fn require_one_reading(&self, has_semicolons: bool) -> Result<(), Fault> {
        match self {
            Self { with_point: Some((line, point)), with_comma: Some((other, comma)), .. } => {
                Err(on_line(
                    *line,
                    format_args!(
                        "{point} has a point, but {comma} on line {other} has a comma; one of them may separate thousands"
                    ),
                ))
            }
            Self { with_comma: Some((line, cell)), is_decimal: false, .. } if !has_semicolons => {
                Err(on_line(
                    *line,
                    format_args!(
                        "the comma in {cell} may mark decimals or thousands; save it with decimal points, and no thousands separators"
                    ),
                ))
            }
            Self { like_decimals: Some((line, text)), is_separator: false, .. } => {
                Err(one_or_two(*line, text))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn one_or_two(line: usize, text: &str) -> Fault {
    on_line(
        line,
        format_args!(
            "{text} may be two numbers, or one with a decimal comma; put a line sep=, or sep=; at the top to say which"
        ),
    )
}

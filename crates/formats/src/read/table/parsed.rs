//! What comes of parsing a text: its values, or a message with a line.

use crate::read::fault::Fault;

/// So many characters of a cell or a line are quoted in a message.
const QUOTED: usize = 40;

/// What a text holds.
#[derive(Default)]
pub(super) struct Parsed {
    pub values: Vec<f64>,
    pub shape: Vec<usize>,
    /// One for each index of the last axis, or none.
    pub labels: Vec<String>,
    /// The lines above the table that are no header.
    pub title: Vec<String>,
    pub notes: Vec<String>,
}

pub(super) fn on_line(line: usize, what: impl std::fmt::Display) -> Fault {
    Fault::Damaged(format!("line {line}: {what}"))
}

pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(QUOTED).collect::<String>())
}

pub(super) fn not_a_number(line: usize, cell: &str) -> Fault {
    let hint = match cell {
        "..." => "; the array was printed abridged",
        _ if cell.starts_with("**") => "; Fortran prints that for a value too wide for its format",
        _ if cell.contains(',') && cell.contains('.') => "; save it without thousands separators",
        _ => "",
    };
    on_line(line, format_args!("{} is not a number{hint}", quoted(cell)))
}

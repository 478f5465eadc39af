//! A table: perhaps a title and a header, and then rows of equal length.

use super::body::{Table, counts_from_zero};
use super::cells::{self, SEPARATORS, Separator, Splitter};
use super::commas::one_or_two;
use super::number;
use super::parsed::{Parsed, not_a_number, quoted};
use crate::read::fault::Fault;

/// More lines than this before any row of numbers are a log or prose, and no title.
const MOST_LINES_ABOVE: usize = 50;
/// How many rows of one number are looked past, for a row that shows the separator.
const ROWS_FOR_SEPARATOR: usize = 100;

type Line<'a> = (usize, &'a str);

pub(super) fn parse<'a>(all: impl Iterator<Item = Line<'a>> + Clone) -> Result<Parsed, Fault> {
    let content = all
        .clone()
        .filter(|(_, text)| !text.trim_matches(' ').is_empty() && !cells::is_comment(text));
    let mut lines = content.map(|(line, text)| (line, cells::uncommented(text))).peekable();
    let stated = lines.next_if(|(_, text)| stated_separator(text).is_some());
    let stated = stated.and_then(|(_, text)| stated_separator(text));
    let separator =
        stated.or_else(|| separator_of(lines.clone())).ok_or_else(|| no_row(lines.clone()))?;
    let mut splitter = Splitter::new(separator);
    // A line of tabs is a row of empty cells only where tabs separate them.
    let lines =
        lines.filter(|(_, text)| separator == Separator::Mark(b'\t') || !text.trim().is_empty());

    let has_index =
        lines.clone().nth(1).is_some_and(|(_, text)| splitter.split(text).first() == Some(&"0"));
    let mut starts = lines.clone().take(MOST_LINES_ABOVE + 1);
    let first_row = starts.position(|(_, text)| {
        let cells = splitter.split(text);
        is_row(&cells) && !is_pandas_header(&cells, has_index)
    });
    let mut above: Vec<_> =
        lines.clone().take(first_row.ok_or_else(|| no_row(lines.clone()))?).collect();
    // Empty cells just above the first number are a row of NaN, unless they set a title apart.
    let has_words = |text: &str| text.contains(char::is_alphanumeric);
    let empty = above
        .iter()
        .rev()
        .take_while(|(_, text)| splitter.split(text).iter().all(|cell| cell.is_empty()))
        .count();
    above.truncate(above.len() - empty);

    let mut table = Table::default();
    for (line, text) in lines.clone().skip(above.len()) {
        table.add(line, text, &splitter.split(text))?;
    }
    table.commas.require_one_reading(separator == Separator::Mark(b';'))?;
    for (line, text) in &above {
        require_no_row(*line, &splitter.split(text), table.width)?;
    }
    above.retain(|(_, text)| has_words(text));

    let labels = |splitter: &mut Splitter, text: &str| table.labels_from(&splitter.split(text));
    let header = above.last().and_then(|(_, text)| labels(&mut splitter, text));
    if let (None, None, Some((_, name))) = (stated, &header, above.last())
        && table.commas.may_be_one_column()
        && !name.trim().contains([' ', ','])
    {
        let (line, text) =
            lines.clone().find(|(line, _)| *line == table.first_line).unwrap_or_default();
        return Err(one_or_two(line, &quoted(text)));
    }
    above.truncate(above.len() - usize::from(header.is_some()));
    // `np.savetxt` writes its header as a comment.
    let comments = all
        .take_while(|(line, _)| *line < table.first_line)
        .filter(|(_, text)| cells::is_comment(text));
    let in_comment = || labels(&mut splitter, cells::text_of_comment(comments.last()?.1));
    let labels = header.or_else(in_comment).unwrap_or_default();
    Ok(table.finish(labels, above.iter().map(|(_, text)| text.trim().into()).collect()))
}

/// Excel's `sep=;` on the first line.
fn stated_separator(line: &str) -> Option<Separator> {
    let line = line.trim_matches([' ', '"']).to_lowercase();
    let [mark] = *line.strip_prefix("sep=")?.as_bytes() else { return None };
    Some(Separator::Mark(mark))
}

fn is_row(cells: &[&str]) -> bool {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty()).peekable();
    filled.peek().is_some() && filled.all(|cell| number::parse(cell).is_some())
}

/// What pandas writes above its index, and columns that have no names. `,0` alone could as well be
/// a row, so it takes an index on the next line.
fn is_pandas_header(cells: &[&str], has_index: bool) -> bool {
    matches!(cells, ["", names @ ..] if (names.len() > 1 || has_index) && counts_from_zero(names))
}

/// The first that makes a row of several numbers out of a line. For a lone column, any serves.
fn separator_of<'a>(lines: impl Iterator<Item = Line<'a>>) -> Option<Separator> {
    let mut splitters = SEPARATORS.map(Splitter::new);
    let mut has_numbers = false;
    for (_, text) in lines.take(MOST_LINES_ABOVE + ROWS_FOR_SEPARATOR) {
        for splitter in &mut splitters {
            let separator = splitter.separator;
            let cells = splitter.split(text);
            // Tabs may only indent a row, or pad it.
            let is_padding = separator == Separator::Mark(b'\t')
                && text.starts_with('\t')
                && cells.len() > 2
                && cells[1].is_empty();
            if cells.len() > 1 && !is_padding && is_row(&cells) {
                return Some(separator);
            }
            has_numbers |= is_row(&cells);
        }
    }
    has_numbers.then_some(Separator::Spaces)
}

/// Names the first cell that spoils a row which has some numbers.
fn no_row<'a>(lines: impl Iterator<Item = Line<'a>>) -> Fault {
    let mut splitters = SEPARATORS.map(Splitter::new);
    let spoilt = |(line, text): Line<'_>| {
        splitters.iter_mut().find_map(|splitter| {
            let cells = splitter.split(text);
            let words: Vec<_> = cells
                .iter()
                .filter(|cell| !cell.is_empty() && number::parse(cell).is_none())
                .collect();
            let has_number = cells.iter().any(|cell| number::parse(cell).is_some());
            words.first().filter(|_| has_number).map(|word| not_a_number(line, word))
        })
    };
    match lines.take(MOST_LINES_ABOVE).find_map(spoilt) {
        Some(fault) => fault.within("no line holds only numbers"),
        None => Fault::NoTensors("this is text with no table of numbers".into()),
    }
}

/// A first row with a slip in it must not pass for a title or a header.
fn require_no_row(line: usize, cells: &[&str], width: usize) -> Result<(), Fault> {
    let filled: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
    let Some(word) = filled.iter().find(|cell| number::parse(cell).is_none()) else {
        return Ok(());
    };
    let is_number = |cell: &str| number::parse(cell).is_some_and(f64::is_finite);
    // Fortran prints stars for a number that does not fit its field.
    let is_stars = |cell: &str| cell.starts_with("**") || cell.starts_with("###");
    let is_like_a_number = |cell: &str| {
        let digits = cell.trim_start_matches(['-', '+', '.', '(', '$']);
        digits.starts_with(|c: char| c.is_ascii_digit())
            || digits.strip_suffix('f').and_then(number::parse).is_some()
    };
    // A title may end in numbers, such as the table's size, but not in NaN or Inf.
    let ends_in_a_row = filled.len() > width && {
        let values = filled[filled.len() - width..].iter().map(|cell| number::parse(cell));
        let values: Option<Vec<_>> = values.collect();
        values.is_some_and(|values| values.iter().any(|value| !value.is_finite()))
    };
    let is_row = if filled.iter().all(|cell| is_stars(cell)) {
        filled.len() == width
    } else {
        2 * filled.iter().filter(|cell| is_number(cell)).count() > filled.len()
            || filled.iter().all(|cell| is_like_a_number(cell) || is_stars(cell))
            || (filled.len() == 2 && is_number(filled[0]))
            || ends_in_a_row
    };
    if is_row {
        let hint = format!(
            "{}; if that line is a title or a header, start it with #",
            not_a_number(line, word)
        );
        return Err(Fault::Damaged(hint));
    }
    Ok(())
}

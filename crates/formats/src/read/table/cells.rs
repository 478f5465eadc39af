//! Cutting a line into cells.

use super::number;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Mark(u8),
    /// Any run of them.
    Spaces,
}

/// In the order in which they are tried. A comma comes late, since it may be part of a number.
pub(super) const SEPARATORS: [Separator; 5] = [
    Separator::Mark(b';'),
    Separator::Mark(b'\t'),
    Separator::Mark(b'|'),
    Separator::Mark(b','),
    Separator::Spaces,
];

const COMMENT_MARKS: [&str; 4] = ["#", "%", "//", "!"];

/// A spreadsheet's `#N/A` is a value, and its `####,` stands for one that did not fit its column.
pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    let first_cell = line.split(|c: char| c.is_whitespace() || ",;|".contains(c)).next();
    let is_too_wide =
        line.starts_with("###") && line.trim_start_matches('#').starts_with([',', ';']);
    COMMENT_MARKS.iter().any(|mark| line.starts_with(mark))
        && !is_too_wide
        && first_cell.and_then(number::parse).is_none()
}

pub(super) fn text_of_comment(line: &str) -> &str {
    line.trim().trim_start_matches(['#', '%', '/', '!'])
}

/// Less a comment at its end.
pub(super) fn uncommented(line: &str) -> &str {
    let starts = line.match_indices('#').map(|(at, _)| at);
    let mut comments =
        starts.filter(|at| line[..*at].ends_with([' ', '\t']) && is_comment(&line[*at..]));
    comments.next().map_or(line, |at| line[..at].trim_end())
}

pub(super) struct Splitter {
    pub separator: Separator,
    reader: csv_core::Reader,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        let mark = if let Separator::Mark(mark) = separator { mark } else { b' ' };
        let reader = csv_core::ReaderBuilder::new().delimiter(mark).build();
        Self { separator, reader, unquoted: Vec::new(), ends: Vec::new() }
    }

    /// The cells, without their quotes and the spaces around them.
    pub fn split<'a>(&'a mut self, line: &'a str) -> Vec<&'a str> {
        let line = match self.separator {
            Separator::Spaces => {
                return line.split_whitespace().map(|cell| cell.trim_matches('"')).collect();
            }
            // A table that is drawn with bars has one at its left edge too.
            Separator::Mark(b'|') => line.trim_start().strip_prefix('|').unwrap_or(line),
            Separator::Mark(_) => line,
        };
        self.unquoted.resize(line.len() + 1, 0);
        self.ends.resize(
            line.bytes().filter(|byte| Separator::Mark(*byte) == self.separator).count() + 2,
            0,
        );
        self.reader.reset();
        let (_, _, written, ended) =
            self.reader.read_record(line.as_bytes(), &mut self.unquoted, &mut self.ends);
        // No input tells the reader that the record is over.
        let (.., last) =
            self.reader.read_record(&[], &mut self.unquoted[written..], &mut self.ends[ended..]);
        let mut start = 0;
        let cell = |end: &usize| {
            let bytes = &self.unquoted[std::mem::replace(&mut start, *end)..*end];
            str::from_utf8(bytes).unwrap_or("?").trim().trim_matches('"')
        };
        self.ends[..ended + last].iter().map(cell).collect()
    }
}

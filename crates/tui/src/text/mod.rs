//! Text for people, shared by the commands and the explorer.

mod distribution;
mod number;

pub use distribution::{PERCENTILES, bar_part, chart_row, edge_labels, percentile_labels};
pub use number::{brief, digits_to_tell_apart, exact, fit, tolerance, whole_number};

use std::fmt::Display;
use std::io::{self, Write};

use tensor_tui_core::internal::is_unprintable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Text from a file, with anything that a terminal would act on written as an escape.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// Cuts the end off text that is wider than `width` columns.
pub fn clip_end(text: &str, width: usize) -> String {
    match width {
        _ if text.width() <= width => text.into(),
        0 => String::new(),
        _ => format!("{}…", within(text.chars(), width - 1).collect::<String>()),
    }
}

/// Cuts the start off text that is wider than `width` columns. A name's end says the most.
pub fn clip_start(text: &str, width: usize) -> String {
    clip_end(&text.chars().rev().collect::<String>(), width).chars().rev().collect()
}

/// Keeps both ends of a message, since it may end in a file's name or in what to do.
pub fn clip_middle(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let start: String = within(text.chars(), width / 2).collect();
    let end = clip_start(text, width - start.width());
    start + &end
}

/// Breaks at spaces outside brackets, and cuts what does not fit in `most` lines.
pub fn wrapped(text: &str, width: usize, most: usize) -> Vec<String> {
    let mut depth = 0;
    let is_break = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ' ' && depth == 0
    };
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(is_break) {
        let is_last = lines.len() == most;
        match lines.last_mut() {
            Some(line) if is_last || line.width() + word.width() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| clip_end(line, width)).collect()
}

fn within(chars: impl Iterator<Item = char>, mut room: usize) -> impl Iterator<Item = char> {
    chars.take_while(move |c| {
        room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some()
    })
}

/// `1,234,567`; up to four digits have no comma.
pub fn grouped(count: usize) -> String {
    let mut digits = count.to_string();
    if digits.len() > 4 {
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
    }
    digits
}

/// `1 hit`, `2 hits`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn byte_size(bytes: usize) -> String {
    let power = (bytes.max(1).ilog2() / 10) as usize;
    let amount = bytes as f64 / (1_u64 << (10 * power)) as f64;
    let decimals = usize::from(amount < 10.0 && amount.fract() != 0.0);
    format!("{amount:.decimals$} {}", ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power])
}

/// A share that reads as 0% or 100% only when it is.
pub fn percent(part: usize, whole: usize) -> String {
    match 100.0 * part as f64 / whole as f64 {
        _ if part == 0 => "0%".into(),
        _ if part >= whole => "100%".into(),
        ..0.1 => "<0.1%".into(),
        share @ ..9.95 => format!("{share:.1}%"),
        share => format!("{:.0}%", share.min(99.0)),
    }
}

/// How near a value is to its dtype's maximum. It reads as 100% only when it is.
pub fn nearness(share: f64) -> String {
    match 100.0 * share {
        ..1.0 => "under 1%".into(),
        percent @ ..100.0 => format!("{:.0}%", percent.min(99.0)),
        _ => "100%".into(),
    }
}

/// An error and its causes, in one line. Our own errors already say all that their causes would.
pub fn with_causes(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        parts.push(cause.to_string());
        if cause.is::<tensor_tui_formats::OpenError>() || cause.is::<tensor_tui_core::Error>() {
            break;
        }
    }
    parts.join(": ")
}

/// As `a, b and 3 more`, with up to `most` of them named.
pub fn first_few(names: impl ExactSizeIterator<Item = impl Display>, most: usize) -> String {
    let more = names.len().saturating_sub(most);
    let named = names.take(most).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {} more", grouped(more)) }
}

/// A line on standard error, which may be closed.
pub fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "tensor-tui: {}", printable(message));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_never_reach_the_terminal() {
        assert_eq!(printable("温\x1b[2J\n\u{9b}"), "温\\u{1b}[2J\\n\\u{9b}");
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(
            (clip_end("温度温度", 6), clip_start("layer.7.q", 5)),
            ("温度…".into(), "….7.q".into())
        );
    }

    #[test]
    fn amounts_read_well() {
        assert_eq!([9999, 10_000, 123_456_789].map(grouped), ["9999", "10,000", "123,456,789"]);
        assert_eq!([0, 1536, 22_528].map(byte_size), ["0 B", "1.5 KiB", "22 KiB"]);
        assert_eq!([1, 250, 9999].map(|part| percent(part, 10_000)), ["<0.1%", "2.5%", "99%"]);
    }
}

//! The status line, and under it the hints, a notice or the prompt.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::cells::Cells;
use super::comparison::value_at_cursor;
use super::inspector::hex_words;
use super::widgets::{groups_that_fit, padded, put, two_ends};
use crate::explorer::action::Action;
use crate::explorer::geometry::Regions;
use crate::explorer::query::{Status, volume};
use crate::explorer::shown::Side;
use crate::explorer::state::{Focus, Mode, Overlay, Prompt, Purpose, State};
use crate::text::{
    clip_end, clip_middle, clip_start, counted, exact, fit, grouped, percent, printable,
};
use tensor_tui_core::{Slice, SliceItem};

pub fn draw(state: &State, cells: &Cells<'_>, regions: &Regions, screen: &mut Buffer) {
    let (status, hints, theme) = (padded(regions.status), padded(regions.hints), &state.theme);
    let prompt = match &state.overlay {
        Some(Overlay::Prompt(prompt)) => Some(prompt),
        _ => None,
    };
    let error = prompt.and_then(|prompt| prompt.error.as_ref());
    let message = |text: &str, area: Rect| {
        Line::styled(clip_middle(&printable(text), area.width.into()), theme.warning())
    };
    match (prompt, error) {
        (Some(prompt), _) if hints.is_empty() => return draw_prompt(state, prompt, status, screen),
        (_, Some(error)) => message(error, status).render(status, screen),
        _ => draw_status(state, cells, status, screen),
    }
    match (prompt, &state.notice) {
        (Some(prompt), _) => draw_prompt(state, prompt, hints, screen),
        (_, Some(notice)) => message(notice, hints).render(hints, screen),
        _ if state.waits_for_scan() => {
            message("waiting for the scan to reach the next hit; Esc cancels", hints)
                .render(hints, screen);
        }
        _ => hint_line(state, hints.width.into()).render(hints, screen),
    }
}

fn draw_status(state: &State, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let theme = &state.theme;
    let Some(subject) = state.tensors.subject().filter(|subject| !subject.is_empty()) else {
        return put(screen, area, [0, 0], &state.tensors.label(), theme.faint());
    };
    let (cell, room) = (state.view.cell(), usize::from(area.width));
    let (value, subject) = match state.tensors.shown().filter(|shown| shown.compared.is_ok()) {
        Some(shown) => (state.tiles_at_cursor(Side::Result).value(cell), &shown.values),
        None => (cells.tiles.value(cell), subject),
    };
    let text = value.as_ref().map_or("…".into(), |value| exact(value, subject.dtype()));
    let style =
        if value.is_some() { theme.ink(cells.class_at(cell)).bold() } else { theme.faint() };

    // The value comes first, then the index, then the name.
    let is_number = subject.dtype().is_numeric();
    let text = if is_number && text.width() > room { "…".into() } else { text };
    let place = format!("{}{:?} = ", state.tensors.label(), state.view.cursor);
    let place = clip_start(
        &place,
        room.saturating_sub(text.width()).max(if is_number { 0 } else { room / 2 }),
    );
    let text = clip_end(&text, room - place.width());
    let mut left = Line::from(vec![Span::raw(place), Span::styled(text, style)]);

    let summary = hit_summary(state);
    if state.tensors.compared().is_some() {
        for (side, label) in [(Side::Reference, "   reference "), (Side::Difference, "   off by ")]
        {
            let kept = if side == Side::Reference { 0 } else { summary.width() };
            if let Some((value, _)) = value_at_cursor(state, side)
                .filter(|value| left.width() + label.len() + value.0.len() + kept < room)
            {
                left.spans.extend([Span::styled(label, theme.faint()), value.into()]);
            }
        }
    } else if let Some(pixel) = pixel_summary(state, cells) {
        if left.width() + pixel.width() < room {
            left.push_span(Span::styled(pixel, theme.faint()));
        }
    } else if let Some(bytes) = cells.tiles.bytes(cell).filter(|_| is_number) {
        let bits = format!("   0x{}", hex_words(bytes, subject.dtype()).join(" 0x"));
        if left.width() + bits.len() + summary.width() < room {
            left.push_span(Span::styled(bits, theme.faint()));
        }
    }
    let has_hits = state.hits().so_far().is_some_and(|hits| hits.count() > 0);
    two_ends(
        screen,
        area,
        left,
        Line::styled(summary, if has_hits { theme.warning() } else { theme.faint() }),
    );
}

/// What the cursor's pixel stands for, if that is more than the cursor's element.
fn pixel_summary(state: &State, cells: &Cells<'_>) -> Option<String> {
    let block = cells.picture.as_ref()?.block_at(&state.view.cursor);
    let value = cells.stand_in(&state.view.cursor).filter(|_| volume(&block) > 1)?;
    let item = |range: &std::ops::Range<usize>| {
        if range.len() == 1 { SliceItem::from(range.start) } else { range.clone().into() }
    };
    Some(format!("   {} for {}", fit(&value, 4), block.iter().map(item).collect::<Slice>()))
}

pub fn scanned_share(state: &State, scanned: usize) -> String {
    percent(scanned, state.numbers().map_or(0, |subject| subject.len()))
}

/// How the search stands. It says "no hits" only once everything has been read.
pub fn hit_summary(state: &State) -> String {
    let total = |count| match state.hit_number() {
        Some(Ok(number)) => format!("hit {} of {}", grouped(number + 1), grouped(count)),
        _ => counted(count, "hit"),
    };
    match state.hits() {
        _ if state.search().is_none() => String::new(),
        Status::Pending => "scanning…".into(),
        Status::Failed(_) => "the scan failed".into(),
        Status::Done(hits) if hits.count() == 0 => "no hits".into(),
        Status::Done(hits) => total(hits.count()),
        Status::Partial(hits) => match (hits.count(), scanned_share(state, hits.scanned())) {
            (0, share) => format!("scanning {share}"),
            (count, share) => format!("{} so far, scanning {share}", total(count)),
        },
    }
}

fn hint_line(state: &State, width: usize) -> Line<'static> {
    use Action::*;
    let has_axes = state.tensors.subject().is_some_and(|subject| !subject.shape().is_empty());
    let is_picture = state.mode != Mode::Numbers && state.search().is_some();
    let other_mode = if state.mode == Mode::Heatmap { "numbers" } else { "heatmap" };
    let hints: Vec<(&[Action], &str)> = match state.overlay {
        Some(Overlay::Help { .. } | Overlay::Metadata { .. }) => {
            vec![(&[Up, Down], "scroll"), (&[Close], "close")]
        }
        Some(Overlay::Values { .. }) => {
            vec![(&[Up, Down], "choose"), (&[Accept], "go there"), (&[Close], "close")]
        }
        Some(Overlay::Picker(_)) => vec![
            (&[Up, Down], "axis"),
            (&[UseAsRows], "as rows"),
            (&[UseAsColumns], "as columns"),
            (&[Left, Right], "or digits: index"),
            (&[Transpose], "transpose"),
            (&[Accept], "done"),
        ],
        _ if state.focus == self::Focus::Tensors => [
            (&[Accept][..], "open"),
            (&[Left, Right], "fold"),
            (&[Filter], "search"),
            (&[Sort], "sort"),
            (&[Tree], if state.lists_tree() { "flat" } else { "tree" }),
            (&[Metadata], "metadata"),
            (&[Catalogue], "hide"),
        ]
        .into_iter()
        .filter(|hint| hint.1 != "fold" || state.lists_tree())
        .collect(),
        _ if state.view.anchor.is_some() => vec![
            (&[Copy], "copy"),
            (&[Write], "write"),
            (&[Values], "values"),
            (&[Close], "cancel"),
        ],
        _ if state.focus == self::Focus::Hits => {
            vec![(&[Up, Down], "hits"), (&[Accept], "back to the cells")]
        }
        _ => [
            (state.paused_at().is_some(), &[Continue][..], "continue"),
            (state.paused_peers().len() > 1, &[Rank], "rank"),
            (state.paused_at().is_some(), &[SkipAll], "skip all"),
            (state.strays().is_some_and(|strays| !strays.is_empty()), &[Origin], "past the mask"),
            (state.search().is_some(), &[NextHit], "next hit"),
            (state.tensors.compared().is_some(), &[Action::Side], "side"),
            (is_picture, &[ZoomIn, ZoomOut], "zoom"),
            (is_picture, &[Accept], "element"),
            (state.search().is_some(), &[Heatmap], other_mode),
            (state.shows_reduction(), &[Measure], "measure"),
            (is_picture && state.view.chosen.is_some(), &[Mosaic], "mosaic"),
            (state.tensors.lens().slice.is_some(), &[Close], "whole tensor"),
            (state.tensors.compared().is_some(), &[Twin], "both"),
            (state.tensors.compared().is_some(), &[WorstFirst], "worst"),
            (state.tensors.place().1 > 2, &[Catalogue], "tensors"),
            (state.search().is_some(), &[TypeCheck], "check"),
            (has_axes && state.view.chosen.is_some(), &[PreviousSlice, NextSlice], "slice"),
            (state.tensors.place().1 > 1, &[PreviousTensor, NextTensor], "tensor"),
            (has_axes, &[PickAxes], "axes"),
            (has_axes, &[TypeCommand], "go to"),
            (state.search().is_some(), &[Values], "values"),
        ]
        .into_iter()
        .filter_map(|(applies, actions, label)| applies.then_some((actions, label)))
        .collect(),
    };
    let spans = |(actions, label): (&[Action], &str)| {
        let keys: Vec<_> = actions.iter().map(|action| state.keys.hint(*action)).collect();
        vec![
            Span::styled(keys.join(" "), Style::new().bold()),
            Span::styled(format!(" {label}"), state.theme.faint()),
        ]
    };
    if state.overlay.is_some() {
        return groups_that_fit(hints.into_iter().map(spans), "   ", width);
    }
    let always =
        groups_that_fit([(&[Help][..], "help"), (&[Quit], "quit")].map(spans), "   ", width);
    let line = groups_that_fit(
        hints.into_iter().map(spans),
        "   ",
        width.saturating_sub(always.width() + 3),
    );
    groups_that_fit([line.spans, always.spans], "   ", width)
}

fn draw_prompt(state: &State, prompt: &Prompt, area: Rect, screen: &mut Buffer) {
    let (sign, example) = match prompt.purpose {
        Purpose::Overwrite => {
            let question = format!("{} exists. Replace it? y/n", printable(prompt.line.value()));
            return Line::styled(clip_start(&question, area.width.into()), state.theme.warning())
                .render(area, screen);
        }
        Purpose::Find => ("find ", "words of a tensor's name"),
        Purpose::Palette => ("> ", "type to search"),
        Purpose::Write => ("write to ", "a name that ends in .npy, .npz, .csv or .png"),
        Purpose::Visit => ("run to visit ", "a number, or +N for that many more"),
        Purpose::DumpTag => ("dump the whole tensor under tag ", "Enter takes this stop's tag"),
        Purpose::Check => ("/", "nan, inf, zero, negative, subnormal, or abs(x) > 1e4 and finite"),
        Purpose::Command => {
            (":", "an index such as 1,3,6, a slice such as 0,2:10,::2, or a command")
        }
    };
    let room = usize::from(area.width).saturating_sub(sign.len() + 1);
    let typed = prompt.line.value();
    let (before, after) = typed
        .split_at(typed.char_indices().nth(prompt.line.cursor()).map_or(typed.len(), |at| at.0));
    let mut rest = after.chars();
    let line = Line::from(vec![
        Span::styled(sign, state.theme.accent()),
        Span::raw(clip_start(before, room)),
        Span::styled(rest.next().unwrap_or(' ').to_string(), Style::new().reversed()),
        if typed.is_empty() {
            Span::styled(format!(" {example}"), state.theme.faint())
        } else {
            Span::raw(rest.as_str())
        },
    ]);
    line.render(area, screen);
}

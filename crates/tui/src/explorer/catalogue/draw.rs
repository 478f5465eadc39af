use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::census::healths;
use super::outline::Node;
use super::sort::{SORTS, Sort};
use super::{Catalogue, run_strip};
use crate::colour::{Class, Theme};
use crate::diff::{Unfit, rank};
use crate::explorer::choice::name_of;
use crate::explorer::context::Context;
use crate::explorer::document::health::{Health, NEAR_OVERFLOW};
use crate::explorer::layout::Focus;
use crate::explorer::widgets::{frame, padded, put, row};
use crate::text::{brief, clip_end, counted, grouped, nearness, printable};

const BADGE_WIDTH: usize = 10;
/// Names leave this much, so that they are shortened alike beside most badges.
const USUAL_BADGE: usize = 6;

pub fn draw(list: &Catalogue, cx: &Context<'_>, screen: &mut Buffer) {
    let theme = cx.theme;
    let area = cx.regions.tensor_list;
    if area.width < 4 {
        return;
    }
    let style = if cx.focus == Focus::Tensors { theme.accent() } else { theme.faint() };
    let title = clip_end(&title(list, cx), usize::from(area.width) - 2);
    let heading = if cx.comparing.has_reference() && list.sort != Sort::Magnitude {
        " error "
    } else {
        " max |x| "
    };
    let has_room = title.width() + 3 + heading.len() <= area.width.into();
    frame(theme)
        .title(Span::styled(format!(" {title} "), style))
        .title(Line::styled(if has_room { heading } else { "" }, theme.faint()).right_aligned())
        .render(cx.regions.catalogue, screen);
    run_strip::draw(&list.in_run_order, cx, screen);
    if list.outline.len() == 0 && !list.filter.is_empty() {
        put(screen, padded(area), [0, 0], "no name matches", theme.faint());
    }
    for (y, nth) in list.rows_in_view(cx).enumerate() {
        let Some(node) = list.outline.row(nth) else { continue };
        draw_row(list, cx, node, row(area, y), screen);
        if nth == list.row && cx.focus == Focus::Tensors {
            screen.set_style(row(area, y), theme.selection());
        }
    }
}

fn title(list: &Catalogue, cx: &Context<'_>) -> String {
    let count = cx.document.count();
    let sort = if list.sort == Sort::Order {
        String::new()
    } else {
        format!(" by {}", name_of(&SORTS, &list.sort))
    };
    match list.filter.as_str() {
        "" if !cx.comparing.unpaired().is_empty() => format!(
            "{}, {} unpaired{sort}",
            counted(count, "tensor"),
            grouped(cx.comparing.unpaired().len())
        ),
        "" => format!("{}{sort}", counted(count, "tensor")),
        filter => format!(
            "{}: {} of {}{sort}",
            printable(filter),
            grouped(list.outline.positions.len()),
            grouped(count)
        ),
    }
}

fn draw_row(list: &Catalogue, cx: &Context<'_>, node: &Node, area: Rect, screen: &mut Buffer) {
    let theme = cx.theme;
    let items = cx.document.items();
    let members = &list.outline.positions[node.members.clone()];
    let is_selected = node.is_open.is_none() && members[0] == cx.document.selected();
    put(screen, area, [0, 0], if is_selected { "▸" } else { " " }, theme.accent());

    let area = padded(area);
    let badge = match list.sort {
        _ if node.is_open == Some(true) => Span::default(),
        Sort::Magnitude => Span::raw(
            largest(healths(cx), members)
                .map(|largest| brief(&largest.into(), 4))
                .unwrap_or_default(),
        ),
        _ if cx.comparing.has_reference() => error_badge(cx, members),
        _ => badge(healths(cx), members, theme),
    };
    let name_room = usize::from(area.width)
        .checked_sub(list.details.width() + BADGE_WIDTH.max(badge.width() + 1))
        .filter(|room| *room >= list.name_width);
    if let Some(x) = name_room {
        let text = match node.is_open {
            None => list.details.text(&items[members[0]].entry),
            Some(false) => {
                clip_end(&format!("  {}", counted(members.len(), "tensor")), list.details.width())
            }
            Some(true) => String::new(),
        };
        put(screen, area, [0, x], &text, theme.faint());
    }
    let room = name_room
        .unwrap_or(usize::from(area.width).saturating_sub(badge.width().max(USUAL_BADGE) + 1));
    let indent = " ".repeat((2 * node.depth).min(room / 2))
        + node.is_open.map_or("", |is_open| if is_open { "− " } else { "+ " });
    let label = printable(&list.outline.name(node, items)[node.label.clone()]);
    let parts = list.abbreviations.fit(&label, room.saturating_sub(indent.width()));
    let mut line = Line::from(Span::styled(indent, theme.faint()));
    line.extend(parts.into_iter().map(|(text, is_abbreviated)| {
        match (is_selected, is_abbreviated) {
            (true, _) => Span::styled(text, theme.accent()),
            (false, true) => Span::styled(text, theme.faint()),
            (false, false) => Span::raw(text),
        }
    }));
    line.render(Rect { width: room as u16, ..area }, screen);
    put(
        screen,
        area,
        [0, usize::from(area.width).saturating_sub(badge.width())],
        &badge.content,
        badge.style,
    );
}

/// The worst that is known of some tensors.
fn badge(healths: &[Health], members: &[usize], theme: &Theme) -> Span<'static> {
    let known = members.iter().filter_map(|position| healths.get(*position));
    let worst =
        known.reduce(|worst, other| if other.alarm() > worst.alarm() { other } else { worst });

    let (text, style) = match worst.copied() {
        Some(Health::Unreadable) => ("unreadable".into(), theme.warning()),
        Some(Health::Measured { nan: nan @ 1.., .. }) => {
            (format!("{} NaN", abridged(nan)), theme.ink(Class::Nan))
        }
        Some(Health::Measured { inf: inf @ 1.., .. }) => {
            (format!("{} Inf", abridged(inf)), theme.ink(Class::PosInf))
        }
        Some(Health::Measured { nearness: share @ NEAR_OVERFLOW.., .. }) => {
            (format!("{} of max", nearness(share)), theme.warning())
        }
        _ if members.iter().any(|position| *position >= healths.len()) => {
            ("…".into(), theme.faint())
        }
        Some(Health::Measured { only_value: Some(value), .. }) if members.len() == 1 => {
            (format!("= {}", brief(&value.into(), 4)), Style::new())
        }
        Some(Health::Measured { is_masked: true, largest, .. }) if members.len() == 1 => {
            (format!("mask, {}", brief(&largest.into(), 3)), theme.faint())
        }
        _ => {
            let largest = largest(healths, members);
            (largest.map(|largest| brief(&largest.into(), 3)).unwrap_or_default(), theme.faint())
        }
    };
    Span::styled(text, style)
}

fn largest(healths: &[Health], members: &[usize]) -> Option<f64> {
    members.iter().filter_map(|position| healths.get(*position)?.largest()).reduce(f64::max)
}

/// The largest relative error among some tensors.
fn error_badge(cx: &Context<'_>, members: &[usize]) -> Span<'static> {
    let judged = cx.findings.verdicts().so_far();
    let known = members.iter().filter_map(|position| {
        judged.and_then(|judged| {
            Some((judged.outcomes.get(*position)?, judged.verdicts[*position].diverges()))
        })
    });
    let Some((outcome, diverges)) =
        known.max_by_key(|(outcome, diverges)| rank(outcome, *diverges))
    else {
        return Span::styled("…", cx.theme.faint());
    };
    let is_compared =
        |position: &usize| judged.is_some_and(|judged| *position < judged.outcomes.len());
    let text = match outcome {
        _ if !diverges && !members.iter().all(is_compared) => "…".into(),
        Ok(pair) if pair.non_finite > 0 => "NaN/Inf".into(),
        Ok(pair) if pair.is_identical => "same".into(),
        Ok(pair) => format!("{:.1e}", pair.rel_l2),
        Err(Unfit::Unpaired) => "unpaired".into(),
        Err(Unfit::Shapes(_)) => "shape".into(),
        Err(Unfit::NotNumbers(_)) => "-".into(),
        Err(Unfit::Unreadable(_)) => "unreadable".into(),
    };
    let is_culprit =
        judged.and_then(|judged| judged.culprit).is_some_and(|culprit| members.contains(&culprit));
    Span::styled(
        if is_culprit { format!("▲ {text}") } else { text },
        if diverges { cx.theme.warning() } else { cx.theme.faint() },
    )
}

/// In at most five columns, rounded down.
fn abridged(count: usize) -> String {
    match (count.max(1).ilog10() as usize).saturating_sub(1) / 3 {
        0 => count.to_string(),
        power => format!("{}{}", count / 1000_usize.pow(power as u32), &"kMGTPE"[power - 1..power]),
    }
}

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::widgets::{frame, padded, put, row};
use crate::colour::{Class, Theme};
use crate::diff::{Unfit, rank};
use crate::explorer::geometry::Regions;
use crate::explorer::outline::Node;
use crate::explorer::query::Standing;
use crate::explorer::state::{Focus, SORTS, Sort, State, columns, name_of};
use crate::text::{brief, clip_end, clip_start, counted, grouped, nearness, printable};

const BADGE_WIDTH: usize = 10;

pub fn draw(state: &State, regions: &Regions, screen: &mut Buffer) {
    let (theme, list, area) = (&state.theme, &state.list, regions.tensor_list);
    if area.width < 4 {
        return;
    }
    let style = if state.focus == Focus::Tensors { theme.accent() } else { theme.faint() };
    let title = clip_end(&title(state), usize::from(area.width) - 2);
    frame(theme).title(Span::styled(format!(" {title} "), style)).render(regions.catalogue, screen);
    super::run_strip::draw(state, regions, screen);
    if list.outline.len() == 0 && !list.filter.is_empty() {
        put(screen, padded(area), [0, 0], "no name matches", theme.faint());
    }
    for (y, nth) in state.listed_rows().enumerate() {
        let Some(node) = list.outline.row(nth) else { continue };
        draw_row(state, node, row(area, y), screen);
        if nth == list.row && state.focus == Focus::Tensors {
            screen.set_style(row(area, y), theme.selection());
        }
    }
}

fn title(state: &State) -> String {
    let (list, count) = (&state.list, state.tensors.place().1);
    let sort = if list.sort == Sort::Order {
        String::new()
    } else {
        format!(" by {}", name_of(&SORTS, &list.sort))
    };
    match list.filter.as_str() {
        "" if !state.against.unpaired.is_empty() => format!(
            "{}, {} missing{sort}",
            counted(count, "tensor"),
            grouped(state.against.unpaired.len())
        ),
        "" => format!("{}{sort}", counted(count, "tensor")),
        filter => format!(
            "{}: {} of {}{sort}",
            printable(filter),
            grouped(list.outline.places.len()),
            grouped(count)
        ),
    }
}

fn draw_row(state: &State, node: &Node, area: Rect, screen: &mut Buffer) {
    let (theme, list, items) = (&state.theme, &state.list, state.tensors.items());
    let members = &list.outline.places[node.members.clone()];
    let is_selected = node.is_open.is_none() && members[0] == state.tensors.place().0;
    put(screen, area, [0, 0], if is_selected { "▸" } else { " " }, theme.accent());

    let area = padded(area);
    let largest = || {
        members.iter().filter_map(|place| state.standings().get(*place)?.largest()).reduce(f64::max)
    };
    let badge = match list.sort {
        _ if node.is_open == Some(true) => Span::default(),
        Sort::Magnitude => {
            Span::raw(largest().map(|largest| brief(&largest.into(), 4)).unwrap_or_default())
        }
        _ if state.is_comparing() => error_badge(state, members),
        _ => badge(state.standings(), members, theme),
    };
    let details_width: usize = list.column_widths.iter().map(|width| width + 2).sum();
    let name_room = usize::from(area.width)
        .checked_sub(details_width + BADGE_WIDTH)
        .filter(|room| *room >= list.name_width);
    if let Some(x) = name_room {
        let [dtype, shape, size] = list.column_widths;
        let text = match node.is_open {
            None => {
                let [a, b, c] = columns(&items[members[0]].entry);
                format!(
                    "  {:dtype$}  {:shape$}  {c:>size$}",
                    clip_end(&a, dtype),
                    clip_end(&b, shape)
                )
            }
            Some(false) => format!("  {}", counted(members.len(), "tensor")),
            Some(true) => String::new(),
        };
        put(screen, area, [0, x], &text, theme.faint());
    }
    let room = name_room.unwrap_or(usize::from(area.width).saturating_sub(badge.width() + 1));
    let indent = " ".repeat((2 * node.depth).min(room / 2))
        + node.is_open.map_or("", |is_open| if is_open { "− " } else { "+ " });
    let label = printable(&list.outline.name(node, items)[node.label.clone()]);
    let label = Span::styled(
        clip_start(&label, room.saturating_sub(indent.width())),
        if is_selected { theme.accent() } else { Style::new() },
    );
    Line::from(vec![Span::styled(indent, theme.faint()), label])
        .render(Rect { width: room as u16, ..area }, screen);
    put(
        screen,
        area,
        [0, usize::from(area.width).saturating_sub(badge.width())],
        &badge.content,
        badge.style,
    );
}

/// The worst that is known of some tensors.
fn badge(standings: &[Standing], members: &[usize], theme: &Theme) -> Span<'static> {
    let known = members.iter().filter_map(|place| standings.get(*place));
    let worst =
        known.reduce(|worst, other| if other.alarm() > worst.alarm() { other } else { worst });

    let (text, style) = match worst.copied() {
        Some(Standing::Unreadable) => ("unreadable".into(), theme.warning()),
        Some(Standing::Measured { nan: nan @ 1.., .. }) => {
            (format!("{} NaN", abridged(nan)), theme.ink(Class::Nan))
        }
        Some(Standing::Measured { inf: inf @ 1.., .. }) => {
            (format!("{} Inf", abridged(inf)), theme.ink(Class::PosInf))
        }
        Some(Standing::Measured { nearness: share @ 0.5.., .. }) => {
            (format!("▲ {}", nearness(share)), theme.warning())
        }
        _ if members.iter().any(|place| *place >= standings.len()) => ("…".into(), theme.faint()),
        Some(Standing::Measured { is_masked: true, .. }) => ("mask".into(), theme.faint()),
        Some(Standing::Measured { nearness: share @ 0.01.., .. }) => {
            (nearness(share), theme.faint())
        }
        _ => (String::new(), theme.faint()),
    };
    Span::styled(text, style)
}

/// The largest relative error among some tensors.
fn error_badge(state: &State, members: &[usize]) -> Span<'static> {
    let judged = state.verdicts().so_far();
    let known = members.iter().filter_map(|place| {
        judged.and_then(|judged| Some((judged.outcomes.get(*place)?, judged.diverges[*place])))
    });
    let Some((outcome, diverges)) =
        known.max_by_key(|(outcome, diverges)| rank(outcome, *diverges))
    else {
        return Span::styled("…", state.theme.faint());
    };
    let text = match outcome {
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
        if diverges { state.theme.warning() } else { state.theme.faint() },
    )
}

/// In at most five columns, rounded down.
fn abridged(count: usize) -> String {
    match (count.max(1).ilog10() as usize).saturating_sub(1) / 3 {
        0 => count.to_string(),
        power => format!("{}{}", count / 1000_usize.pow(power as u32), &"kMGTPE"[power - 1..power]),
    }
}

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;
use ratatui::widgets::Widget;

use super::{Card, Panel, cell, folded, statistics};
use crate::explorer::context::Context;
use crate::explorer::document::health::NEAR_OVERFLOW;
use crate::explorer::picture::cells::Cells;
use crate::explorer::search;
use crate::explorer::widgets::{frame, padded};

/// A smaller share of the dtype's maximum is not worth a mention.
const NOTABLE_NEARNESS: f64 = 0.1;

pub fn draw(panel: &Panel, cx: &Context<'_>, cells: &Cells<'_>, screen: &mut Buffer) {
    let area = cx.regions.panel;
    let measures_part = panel.measures_slice || cx.view.selection().is_some();
    let shows_errors = cx.document.compared().is_some() && !measures_part;
    if area.width < 8 {
        return folded::draw(shows_errors, cx, screen);
    }
    let inside = area.inner(Margin::new(2, 1));
    let card = Rect { height: cx.regions.pattern.y - 1 - inside.y, ..inside };
    let title = match panel.card {
        Card::Figures if shows_errors => {
            statistics::draw_errors(cx, card, screen);
            "errors".into()
        }
        Card::Figures => {
            statistics::draw(cx, card, screen);
            statistics::title(cx)
        }
        Card::Cell => {
            cell::draw(cx, cells, card, screen);
            "cell".into()
        }
    };
    frame(cx.theme)
        .title(Span::styled(format!(" {title} "), cx.theme.faint()))
        .title_bottom(nearness_note(cx))
        .render(area, screen);

    search::draw::draw(cx, cells, screen);
    if cx.hits.listed(cx.regions.hit_list.height).is_empty() {
        statistics::draw_unusual_channels(cx, padded(cx.regions.hit_list), screen);
    }
}

fn nearness_note(cx: &Context<'_>) -> Span<'static> {
    match cx.measures.nearness_to_maximum() {
        Some((NEAR_OVERFLOW.., text)) => Span::styled(format!(" {text} "), cx.theme.warning()),
        Some((NOTABLE_NEARNESS.., text)) => Span::styled(format!(" {text} "), cx.theme.faint()),
        _ => Span::default(),
    }
}

//! Scroll marks: where the screen is in the plane, and where the plane's hits are.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::explorer::context::Context;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::widgets::put;

pub fn draw(cx: &Context<'_>, body: Rect, screen: &mut Buffer) {
    let lattice = cx.body.lattice();
    let view = cx.view;
    let theme = cx.theme;
    let shown = lattice.shown_cells(view.top_left());
    let profile = cx.body.profile_query();
    let tracks = [
        Rect { x: body.right().saturating_sub(1), width: 1.min(body.width), ..lattice.area },
        Rect {
            y: lattice.area.bottom(),
            height: body.bottom() - lattice.area.bottom(),
            ..lattice.area
        },
    ];
    for side in [ROWS, COLUMNS].into_iter().filter(|side| lattice.overflows(*side)) {
        // A wrapped row scrolls downwards.
        let along = if lattice.wrap.is_some() { COLUMNS } else { side };
        let len = view.plane().size[along];
        let steps = usize::from([tracks[side].height, tracks[side].width][side]);
        let hits = profile.as_ref().zip(view.axes()[along]).and_then(|(profile, axis)| {
            Some((&cx.answers.get(profile).done()?[axis], profile.block[axis]))
        });
        for step in 0..steps {
            let at = |step: usize| (step as u128 * len as u128 / steps as u128) as usize;
            let cells = at(step)..at(step + 1).max(at(step) + 1);
            let has_hit = hits.is_some_and(|(hits, block)| {
                (cells.start / block..=(cells.end - 1) / block)
                    .any(|slot| hits.get(slot) == Some(&true))
            });
            let is_shown = cells.start < shown[along].end && shown[along].start < cells.end;
            let (symbol, style) = match (has_hit, is_shown) {
                (true, _) => ("•", theme.warning()),
                (_, true) => (["┃", "━"][side], theme.faint()),
                _ => (["│", "─"][side], theme.border()),
            };
            let step = if lattice.is_flipped(side) { steps - 1 - step } else { step };
            put(
                screen,
                tracks[side],
                if side == ROWS { [step, 0] } else { [0, step] },
                symbol,
                style,
            );
        }
    }
}

//! Where things are on screen. Drawing and the mouse both go by this.

mod lattice;
mod mosaic;

use ratatui::layout::{Margin, Rect, Size};

pub use lattice::Lattice;
pub use mosaic::Mosaic;

/// Rows of the side panel above its hit list: two borders and the statistics.
const ABOVE_HIT_LIST: u16 = 11;

const NARROWEST_TWIN: u16 = 24;

/// What the screen is to have, if there is room.
pub struct Parts {
    pub catalogue_width: u16,
    pub panel_width: u16,
    pub pattern_rows: u16,
    pub has_banner: bool,
    pub has_verdict: bool,
    pub has_twin: bool,
}

/// The parts of the screen. Those with no room are empty.
#[derive(Debug, Clone, Copy)]
pub struct Regions {
    pub banner: Rect,
    pub header: Rect,
    pub verdict: Rect,
    pub dimensions: Rect,
    /// Under each axis, which of its indices hold hits.
    pub strips: Rect,
    pub catalogue: Rect,
    pub tensor_list: Rect,
    /// A bar for each tensor, under the list.
    pub run_strip: Rect,
    /// The cells and their rulers.
    pub body: Rect,
    /// As large as the body, and to its left. Both then have a title in the row above.
    pub twin: Rect,
    pub legend: Rect,
    pub panel: Rect,
    pub pattern: Rect,
    pub hit_list: Rect,
    pub status: Rect,
    pub hints: Rect,
}

impl Regions {
    pub fn new(size: Size, parts: Parts) -> Self {
        let Parts { catalogue_width, panel_width, pattern_rows, has_banner, has_verdict, has_twin } =
            parts;
        let mut rest = Rect::new(0, 0, size.width, size.height);
        // A line appears once the screen has `from` rows.
        let line = |from: u16| u16::from(size.height >= from);
        let hints = take_bottom(&mut rest, line(8));
        let status = take_bottom(&mut rest, line(1));
        let banner = take_top(&mut rest, if has_banner { line(5) } else { 0 });
        let header = take_top(&mut rest, line(6));
        let verdict = take_top(&mut rest, if has_verdict { line(9) } else { 0 });
        let dimensions = take_top(&mut rest, line(3));
        let strips = take_top(&mut rest, line(20));
        let catalogue = Rect { width: if rest.height > 2 { catalogue_width } else { 0 }, ..rest };
        let mut tensor_list = catalogue.inner(Margin::new(1, 1));
        let strip_rows = match tensor_list.height {
            ..12 => 0,
            12..24 => 3,
            _ => 5,
        };
        let run_strip = take_bottom(&mut tensor_list, strip_rows).inner(Margin::new(1, 0));
        let run_strip =
            Rect { y: run_strip.y + 1, height: run_strip.height.saturating_sub(1), ..run_strip };
        (rest.x, rest.width) = (catalogue.width, rest.width - catalogue.width);
        let panel_width =
            if rest.height > ABOVE_HIT_LIST + 1 { panel_width.min(rest.width) } else { 0 };
        rest.width -= panel_width;
        let panel = Rect { x: rest.right(), width: panel_width, ..rest };
        let legend = take_bottom(&mut rest, line(10));
        let mut twin = Rect::default();
        if has_twin && rest.width >= 2 * NARROWEST_TWIN && rest.height > 2 {
            take_top(&mut rest, 1);
            twin = Rect { width: rest.width / 2, ..rest };
            rest = Rect { x: twin.right(), ..twin };
        }
        let mut hit_list = Rect {
            x: panel.x + 1,
            y: panel.y + ABOVE_HIT_LIST,
            width: panel.width.saturating_sub(2),
            height: if panel.is_empty() { 0 } else { panel.height - ABOVE_HIT_LIST - 1 },
        };
        let pattern_rows = pattern_rows.min(hit_list.height.saturating_sub(1));
        let pattern = take_top(&mut hit_list, pattern_rows);
        Self {
            banner,
            header,
            verdict,
            twin,
            dimensions,
            strips,
            catalogue,
            tensor_list,
            run_strip,
            body: rest,
            legend,
            panel,
            pattern,
            hit_list,
            status,
            hints,
        }
    }
}

fn take_top(rest: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height, ..*rest };
    (rest.y, rest.height) = (rest.y + height, rest.height - height);
    taken
}

fn take_bottom(rest: &mut Rect, height: u16) -> Rect {
    rest.height -= height;
    Rect { y: rest.bottom(), height, ..*rest }
}

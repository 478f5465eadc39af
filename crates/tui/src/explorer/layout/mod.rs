//! Where things are on screen. Drawing, scrolling and the mouse all go by this.

mod lattice;
mod mosaic;
mod track;

use ratatui::layout::{Margin, Rect, Size};

pub use lattice::{Fit, Lattice, Sheet};
pub use mosaic::Mosaic;
pub use track::Track;

/// Rows of the side panel above its hit list: two borders and the statistics.
const ABOVE_HIT_LIST: u16 = 11;
/// The panel appears unasked only if it leaves the cells this many columns.
const BODY_BESIDE_PANEL: u16 = 44;
/// A diagnosis takes at most half of the rows beyond these, which the other lines and cells need.
const ROWS_BESIDE_DIAGNOSIS: u16 = 12;
/// On a narrower screen, a panel with no hits to list is folded into lines under the header.
const NARROWEST_FOR_QUIET_PANEL: u16 = 100;
const LOWEST_WITH_LOSS: u16 = 12;
const NARROWEST_TWIN: u16 = 24;

/// The part of the screen that the movement keys move through.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Focus {
    Cells,
    Hits,
    Tensors,
}

/// What the screen is to have, if there is room.
#[derive(Debug, Clone, Copy)]
pub struct Parts {
    pub size: Size,
    pub focus: Focus,
    pub catalogue_width: u16,
    /// Zero if the panel has nothing to show.
    pub panel_width: u16,
    /// `None` leaves it to the width of the screen.
    pub wants_panel: Option<bool>,
    /// How many lines can stand in for the panel. Zero if it has hits to list.
    pub folded_rows: u16,
    pub pattern_rows: u16,
    pub has_banner: bool,
    pub diagnosis_rows: u16,
    pub has_verdict: bool,
    pub has_twin: bool,
    pub onset_rows: u16,
    pub has_loss: bool,
}

impl Parts {
    fn shows_panel(&self) -> bool {
        let fits = self.size.width >= self.panel_width + BODY_BESIDE_PANEL + self.catalogue_width;
        let is_worth_it = self.folded_rows == 0 || self.size.width >= NARROWEST_FOR_QUIET_PANEL;
        self.wants_panel.unwrap_or(fits && is_worth_it) && (fits || self.focus != Focus::Tensors)
    }
}

/// The parts of the screen. Those with no room are empty.
#[derive(Debug, Clone, Copy)]
pub struct Regions {
    /// What they were laid out from.
    pub parts: Parts,
    pub banner: Rect,
    pub diagnosis: Rect,
    pub header: Rect,
    pub verdict: Rect,
    /// The sentence on a monitored run.
    pub onset: Rect,
    /// The loss, above the body and as wide.
    pub loss: Rect,
    /// The figures of a panel that is folded.
    pub figures: Rect,
    pub axis_bar: Rect,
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
    pub fn new(parts: Parts) -> Self {
        let Parts {
            size, catalogue_width, pattern_rows, has_banner, has_verdict, has_twin, ..
        } = parts;
        let mut rest = Rect::new(0, 0, size.width, size.height);
        // A line appears once the screen has `from` rows.
        let line = |from: u16| u16::from(size.height >= from);
        let hints = take_bottom(&mut rest, line(8));
        let status = take_bottom(&mut rest, line(1));
        let banner = take_top(&mut rest, if has_banner { line(5) } else { 0 });
        let room_for_diagnosis = size.height.saturating_sub(ROWS_BESIDE_DIAGNOSIS) / 2;
        let diagnosis = take_top(&mut rest, parts.diagnosis_rows.min(room_for_diagnosis));
        let header = take_top(&mut rest, line(6));
        let verdict = take_top(&mut rest, if has_verdict { line(9) } else { 0 });
        let onset = take_top(&mut rest, parts.onset_rows.min(line(12) + line(18)));
        let is_folded = parts.folded_rows > 0 && !parts.shows_panel();
        let figure_rows = parts.folded_rows.min(line(14) + line(20));
        let figures = take_top(&mut rest, if is_folded { figure_rows } else { 0 });
        let axis_bar = take_top(&mut rest, line(3));
        let strips = take_top(&mut rest, if is_folded { 0 } else { line(20) });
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
        rest.x = catalogue.width;
        rest.width -= catalogue.width;
        let has_panel = parts.shows_panel() && rest.height > ABOVE_HIT_LIST + 1;
        let panel_width = if has_panel { parts.panel_width.min(rest.width) } else { 0 };
        rest.width -= panel_width;
        let panel = Rect { x: rest.right(), width: panel_width, ..rest };
        let legend = take_bottom(&mut rest, line(10));
        let has_loss = parts.has_loss && !has_twin && rest.height >= LOWEST_WITH_LOSS;
        let loss_rows = if has_loss { (rest.height / 6).min(5) } else { 0 };
        let loss = take_top(&mut rest, loss_rows);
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
            parts,
            banner,
            diagnosis,
            header,
            verdict,
            twin,
            onset,
            loss,
            figures,
            axis_bar,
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

    /// The area that a page may cover.
    pub fn above_hints(&self) -> Rect {
        Rect::new(0, 0, self.parts.size.width, self.parts.size.height - self.hints.height)
    }
}

fn take_top(rest: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height, ..*rest };
    rest.y += height;
    rest.height -= height;
    taken
}

fn take_bottom(rest: &mut Rect, height: u16) -> Rect {
    rest.height -= height;
    Rect { y: rest.bottom(), height, ..*rest }
}

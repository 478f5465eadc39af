//! The screen, as a function of the state.

mod banner;
mod catalogue;
mod cells;
mod comparison;
mod dimensions;
mod footer;
mod grid;
mod header;
mod heatmap;
mod help;
mod inspector;
mod legend;
mod marks;
mod metadata;
mod palette;
mod panel;
mod picker;
mod plot;
mod rulers;
mod run_strip;
mod values;
mod widgets;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::widgets::{Paragraph, Widget, Wrap};
use tensor_tui_core::Error;

use super::state::{Mode, Overlay, Purpose, State};
use crate::text::printable;
use cells::Cells;
pub use dimensions::axis_under;
pub use help::help_scroll_limit;
pub use metadata::metadata_scroll_limit;

pub fn frame(state: &State) -> Buffer {
    let mut screen = Buffer::empty(Rect::new(0, 0, state.size.width, state.size.height));
    let (regions, cells) = (state.regions(), Cells::of(state));
    banner::draw(state, regions.banner, &mut screen);
    header::draw(state, regions.header, &mut screen);
    comparison::draw_verdict(state, regions.verdict, &mut screen);
    dimensions::draw(state, &regions, &mut screen);
    if let Some(message) = instead_of_cells(state, &cells) {
        let area = regions.body.inner(Margin::new(2, regions.body.height / 3));
        Paragraph::new(printable(&message))
            .centered()
            .wrap(Wrap { trim: true })
            .render(area, &mut screen);
    } else {
        draw_body(state, &cells, regions.body, &mut screen);
        if let Some((side, subject)) = state.twin() {
            let mut beside = Buffer::empty(screen.area);
            draw_body(state, &Cells::of_twin(state, side, subject), regions.body, &mut beside);
            regions
                .twin
                .positions()
                .zip(regions.body.positions())
                .for_each(|(to, from)| screen[to] = beside[from].clone());
            comparison::draw_titles(
                state,
                [(side, regions.twin), (state.tensors.side, regions.body)],
                &mut screen,
            );
        }
        legend::draw(state, &cells, regions.legend, &mut screen);
    }
    catalogue::draw(state, &regions, &mut screen);
    panel::draw(state, &cells, &regions, &mut screen);
    footer::draw(state, &cells, &regions, &mut screen);
    match &state.overlay {
        Some(Overlay::Help { scroll }) => help::draw(state, *scroll, &mut screen),
        Some(Overlay::Metadata { scroll }) => metadata::draw(state, *scroll, &mut screen),
        Some(Overlay::Picker(picker)) => picker::draw(state, picker, &mut screen),
        Some(Overlay::Values { selected }) => values::draw(state, *selected, &mut screen),
        Some(Overlay::Prompt(prompt)) if prompt.purpose == Purpose::Palette => {
            palette::draw(state, prompt, &mut screen)
        }
        Some(Overlay::Prompt(_)) | None => {}
    }
    screen
}

fn draw_body(state: &State, cells: &Cells<'_>, body: Rect, screen: &mut Buffer) {
    if state.mosaic().is_none() {
        rulers::draw(state, body, screen);
        marks::draw(state, body, screen);
    }
    match state.mode {
        Mode::Numbers => grid::draw(state, cells, screen),
        Mode::Plot => plot::draw(state, cells, body, screen),
        Mode::Heatmap => heatmap::draw(state, cells, screen),
    }
}

fn instead_of_cells(state: &State, cells: &Cells<'_>) -> Option<String> {
    match (state.tensors.subject(), cells.failure()) {
        (None, _) => Some(state.tensors.problem().unwrap_or("the file is being reloaded").into()),
        (Some(subject), _) if subject.is_empty() => Some("This tensor has no elements.".into()),
        (_, Some(Error::Changed)) => Some("The file changed. Reloading…".into()),
        (_, failure) => failure.map(|error| format!("These values could not be read: {error}")),
    }
}

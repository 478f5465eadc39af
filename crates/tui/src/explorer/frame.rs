//! The screen, as a function of the components. Later parts are drawn over earlier ones.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::catalogue::{self, Catalogue};
use super::context::Context;
use super::graphics::Frame;
use super::overlay::Overlay;
use super::panel::{self, Panel};
use super::picture::cells::Cells;
use super::{document, footer, navigation, picture, reference, session, training};

pub fn draw(cx: &Context<'_>, catalogue: &Catalogue, panel: &Panel, overlay: &Overlay) -> Frame {
    let mut screen = Buffer::empty(Rect::new(0, 0, cx.size.width, cx.size.height));
    let cells = Cells::of(cx);
    session::banner::draw(cx, cx.regions.banner, &mut screen);
    session::diagnosis::draw(cx, cx.regions.diagnosis, &mut screen);
    document::header::draw(cx, cx.regions.header, &mut screen);
    reference::draw::draw_verdict(cx, cx.regions.verdict, &mut screen);
    training::draw_sentence(cx, &mut screen);
    training::draw_loss(cx, &mut screen);
    navigation::axis_bar::draw(cx, &mut screen);
    let mut pieces = picture::draw::draw(cx, &cells, &mut screen);
    catalogue::draw::draw(catalogue, cx, &mut screen);
    panel::draw::draw(panel, cx, &cells, &mut screen);
    footer::draw(cx, &cells, catalogue, overlay, &mut screen);
    let uncovered = (overlay.is_open() && !pieces.is_empty()).then(|| screen.clone());
    overlay.draw(cx, &mut screen);
    if let Some(uncovered) = uncovered {
        pieces.retain(|piece| piece.area.positions().all(|at| screen[at] == uncovered[at]));
    }
    Frame { cells: screen, pieces }
}

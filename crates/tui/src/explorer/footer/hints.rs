//! The keys that are worth knowing now, the most useful first.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::likeness::Likeness;
use crate::explorer::action::AppAction;
use crate::explorer::catalogue::Catalogue;
use crate::explorer::catalogue::action::CatalogueAction;
use crate::explorer::context::Context;
use crate::explorer::document::action::DocumentAction;
use crate::explorer::document::sides::Side;
use crate::explorer::keymap::Hint;
use crate::explorer::layout::Focus;
use crate::explorer::navigation::action::{Movement, NavigationAction};
use crate::explorer::overlay::action::OverlayAction;
use crate::explorer::picture::Mode;
use crate::explorer::picture::action::PictureAction;
use crate::explorer::picture::cells::Cells;
use crate::explorer::picture::marking::Marks;
use crate::explorer::reference::action::ReferenceAction;
use crate::explorer::search::action::SearchAction;
use crate::explorer::session::action::SessionAction;
use crate::explorer::share::action::ShareAction;
use crate::explorer::widgets::groups_that_fit;

const GAP: &str = "   ";
/// Fewer are as quickly reached by stepping through them.
const MANY_TENSORS: usize = 4;

/// As many hints as fit. `of_page` replaces all others while a page is open.
pub fn line(
    cx: &Context<'_>,
    cells: &Cells<'_>,
    catalogue: &Catalogue,
    of_page: Option<Vec<Hint>>,
    width: usize,
) -> Line<'static> {
    let spans = |hint: Hint| {
        let keys: Vec<_> = hint.actions.iter().map(|action| cx.keys.hint(*action)).collect();
        vec![
            Span::styled(keys.join(" "), Style::new().bold()),
            Span::styled(format!(" {}", hint.label), cx.theme.faint()),
        ]
    };
    let that_fit =
        |hints: Vec<Hint>, width| groups_that_fit(hints.into_iter().map(spans), GAP, width);
    if let Some(hints) = of_page {
        return that_fit(hints, width);
    }
    let hints = match cx.focus {
        Focus::Tensors => in_catalogue(catalogue.is_tree(cx.document)),
        _ if cx.view.selection().is_some() => with_selection(),
        Focus::Hits => vec![
            Hint::new([Movement::Up, Movement::Down], "hits"),
            Hint::new([AppAction::Accept], "back to the cells"),
        ],
        Focus::Cells => in_cells(cx, cells),
    };
    let always =
        vec![Hint::new([OverlayAction::Help], "help"), Hint::new([AppAction::Quit], "quit")];
    let always = that_fit(always, width);
    let others = that_fit(hints, width.saturating_sub(always.width() + GAP.len()));
    groups_that_fit([others.spans, always.spans], GAP, width)
}

fn in_catalogue(is_tree: bool) -> Vec<Hint> {
    let mut hints = vec![Hint::new([AppAction::Accept], "open")];
    if is_tree {
        hints.push(Hint::new([Movement::Left, Movement::Right], "fold"));
    }
    hints.extend([
        Hint::new([CatalogueAction::Filter], "search"),
        Hint::new([CatalogueAction::Sort], "sort"),
        Hint::new([CatalogueAction::Tree], if is_tree { "flat" } else { "tree" }),
        Hint::new([OverlayAction::Metadata], "metadata"),
        Hint::new([CatalogueAction::Toggle], "hide"),
    ]);
    hints
}

fn with_selection() -> Vec<Hint> {
    vec![
        Hint::new([ShareAction::Copy], "copy"),
        Hint::new([ShareAction::Write], "write"),
        Hint::new([OverlayAction::Values], "histogram"),
        Hint::new([AppAction::Close], "cancel"),
    ]
}

fn in_cells(cx: &Context<'_>, cells: &Cells<'_>) -> Vec<Hint> {
    use CatalogueAction::{NextTensor, PreviousTensor};
    use NavigationAction::{FlipRows, NextHit, NextSlice, Origin, PreviousSlice};
    use PictureAction::{Heatmap, Measure, Mosaic, Plot, Rgb, SideBySide, ZoomIn, ZoomOut};

    let document = cx.document;
    let mode = cx.picture.mode();
    let likeness = Likeness::of(cx);
    let is_paused = cx.session.paused_at().is_some();
    let has_operands = cx.session.diagnosis().is_some_and(|found| !found.operands.is_empty());
    let has_numbers = document.numbers().is_some() && !cx.body.is_lone_number();
    let has_hits = cx.hits.has_any_so_far();
    let has_axes = document.subject().is_some_and(|subject| subject.len() > 1);
    let has_other_slices = cx.view.chosen().is_some_and(|axis| cx.view.shape()[axis] > 1);
    let has_strays = cx.body.strays().is_some_and(|strays| !strays.is_empty());
    let is_compared = document.compared().is_some();
    let is_picture = has_numbers && mode != Mode::Numbers;
    let is_one_heatmap = mode == Mode::Heatmap && cx.body.mosaic().is_none();
    let is_scores = likeness.is_scores && mode != Mode::Plot;
    let lacks_labels = cx.view.axes().into_iter().flatten().all(|axis| !cx.labels.has_names(axis));
    let other_mode = if mode == Mode::Heatmap { "numbers" } else { "heatmap" };
    let is_negative =
        cells.colouring.scale.is_some_and(|scale| scale.low < 0.0 && scale.high <= 0.0);
    let shows_largest = cx.body.shows_reduction() && cx.view.measure() == Default::default();
    let hides_highest = mode == Mode::Heatmap && shows_largest && (is_negative || is_scores);
    let steps_axis = cx.labels.axis_of_steps();
    let has_many = document.count() >= MANY_TENSORS;
    let hints = [
        (is_paused, Hint::new([SessionAction::Continue], "continue")),
        (has_operands, Hint::new([SessionAction::Operand], "operands")),
        (cx.session.paused_peers().len() > 1, Hint::new([SessionAction::NextRank], "rank")),
        (is_paused, Hint::new([SessionAction::SkipAll], "skip all")),
        (is_paused && is_compared, Hint::new([SessionAction::RunUntilHit], "to divergence")),
        (has_strays, Hint::new([Origin], "past the mask")),
        (has_hits && has_numbers, Hint::new([NextHit], "next hit")),
        (
            document.can_stack() && !cx.comparing.has_reference() && document.history().is_none(),
            Hint::new([DocumentAction::Stack], "join the steps"),
        ),
        (
            steps_axis.is_some_and(|axis| cx.view.fixed_axes().contains(&axis)),
            Hint::new([NavigationAction::Play], "play"),
        ),
        (has_many && !is_compared, Hint::new([CatalogueAction::Toggle], "all tensors")),
        (likeness.is_image && cx.body.rgb_axis().is_none(), Hint::new([Rgb], "as images")),
        (likeness.is_signal && mode != Mode::Plot, Hint::new([Plot], "plot")),
        (is_scores && !is_compared, Hint::new([OverlayAction::TopK], "top of this row")),
        (has_numbers, Hint::new([Heatmap], other_mode)),
        (is_compared && cx.body.twin().is_none(), Hint::new([SideBySide], "side by side")),
        (is_compared, Hint::new([ReferenceAction::Side], next_side(document.side()))),
        (cells.colouring.marking.has_dots(), Hint::new([PictureAction::Marks], "hide marks")),
        (
            has_hits && cx.picture.marks() == Marks::Off,
            Hint::new([PictureAction::Marks], "show marks"),
        ),
        (hides_highest, Hint::new([Measure], "show the highest")),
        (is_picture, Hint::new([ZoomIn, ZoomOut], "zoom")),
        (cx.body.mosaic().is_some(), Hint::new([Mosaic], "one slice")),
        (is_one_heatmap && has_other_slices, Hint::new([Mosaic], "all slices")),
        (is_one_heatmap && cx.view.shape().len() == 2, Hint::new([FlipRows], "flip")),
        (is_picture, Hint::new([AppAction::Accept], "see the value")),
        (is_scores && lacks_labels, Hint::new([DocumentAction::Labels], "name tokens")),
        (document.lens().slice.is_some(), Hint::new([AppAction::Close], "whole tensor")),
        (has_axes && has_other_slices, Hint::new([PreviousSlice, NextSlice], "slice")),
        (has_many && is_compared, Hint::new([CatalogueAction::Toggle], "all tensors")),
        (document.count() > 1, Hint::new([PreviousTensor, NextTensor], "tensor")),
        (has_numbers, Hint::new([SearchAction::TypeCheck], "find values")),
        (has_numbers, Hint::new([OverlayAction::Values], "histogram")),
        (cx.body.shows_reduction(), Hint::new([Measure], "largest, RMS or mean")),
        (is_compared && has_hits, Hint::new([SearchAction::WorstFirst], "worst first")),
        (cx.view.shape().len() > 2, Hint::new([OverlayAction::PickAxes], "axes")),
        (has_axes, Hint::new([OverlayAction::TypeCommand], "go to")),
    ];
    hints.into_iter().filter_map(|(applies, hint)| applies.then_some(hint)).collect()
}

/// What the key that changes sides would show.
fn next_side(side: Side) -> &'static str {
    match side {
        Side::Reference => "result",
        Side::Result => "difference",
        Side::Difference => "mismatches",
        Side::Mismatch => "reference",
    }
}

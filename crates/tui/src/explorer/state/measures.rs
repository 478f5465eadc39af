//! Statistics, the area that they cover, and the list of remarkable places.

use tensor_tui_core::Stats;
use tensor_tui_core::internal::Histogram;

use super::movement::distance;
use super::{Overlay, State};
use crate::explorer::action::Action;
use crate::explorer::plane::ROWS;
use crate::explorer::query::{
    Channels, Extremes, Reach, Statistics, Status, Subject, Unusual, Wanted, Window,
};
use crate::text::{brief, fit};

/// Larger tensors are searched for unusual channels only on request, since that takes a pass per axis.
const SURVEYED_UNASKED: usize = 1 << 24;
const COPIED_UNASKED: usize = 1 << 18;
const LISTED_PER_AXIS: usize = 8;

/// A line of the list, and the indices that it sets.
pub struct Target {
    pub kind: &'static str,
    pub place: String,
    pub remark: String,
    pub indices: Vec<(usize, usize)>,
}

impl State {
    pub fn measured_window(&self) -> Window {
        let view = &self.view;
        match view.selection() {
            Some(cells) => view.window(cells),
            None if self.measures_slice => view.window(view.plane().size.map(|len| 0..len)),
            None => view.shape.iter().map(|len| 0..*len).collect(),
        }
    }

    /// Whether the panel compares, in place of the statistics.
    pub fn panel_compares(&self) -> bool {
        self.tensors.compared().is_some() && !self.measures_slice && self.view.anchor.is_none()
    }

    pub fn measured_name(&self) -> String {
        match self.view.selection() {
            Some([rows, columns]) => format!("selection, {}×{}", rows.len(), columns.len()),
            None if self.measures_slice => format!("slice {}", self.view.slice()),
            None if self.tensors.lens().slice.is_some() => "whole slice".into(),
            None => "whole tensor".into(),
        }
    }

    fn statistics(&self) -> Option<Statistics> {
        let subject = self.numbers()?.clone();
        Some(Statistics {
            has_histogram: self.may_read_all(&subject),
            subject,
            window: self.measured_window(),
        })
    }

    /// A device can count and measure by itself. Anything more copies its tensor, and waits for a key.
    fn may_read_all(&self, subject: &Subject) -> bool {
        subject.device() == "cpu"
            || subject.len() <= COPIED_UNASKED
            || matches!(self.overlay, Some(Overlay::Values { .. }))
    }

    pub fn stats(&self) -> Status<'_, Stats> {
        self.statistics()
            .map_or(Status::Pending, |query| self.answers.get(&query).map(|answer| &answer.0))
    }

    pub fn histogram(&self) -> Option<&Histogram> {
        self.answers.get(&self.statistics()?).done()?.1.as_ref()
    }

    pub fn unusual_channels(&self) -> Option<&[Unusual]> {
        self.answers.get(&Channels(self.numbers()?.clone())).done().map(Vec::as_slice)
    }

    pub fn reach(&self) -> Option<&Reach> {
        self.answers.get(&Extremes(self.numbers()?.clone())).done()
    }

    pub(super) fn want_measures(&self, wanted: &mut Wanted) {
        let is_asked = matches!(self.overlay, Some(Overlay::Values { .. }));
        let has_room = !self.is_comparing()
            && !self.regions().panel.is_empty()
            && self.hits().done().is_some_and(|hits| hits.count() == 0);
        wanted.add(self.statistics());
        wanted.add(self.numbers().filter(|_| is_asked).cloned().map(Extremes));
        wanted.add(
            self.numbers()
                .filter(|subject| {
                    is_asked
                        || (has_room
                            && subject.len() <= SURVEYED_UNASKED
                            && self.may_read_all(subject))
                })
                .cloned()
                .map(Channels),
        );
    }

    pub fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for Unusual { axis, is_dead, indices } in self.unusual_channels().unwrap_or_default() {
            targets.extend(indices.iter().take(LISTED_PER_AXIS).map(|&(index, ratio)| Target {
                kind: if *is_dead { "near-dead" } else { "outlier" },
                place: format!("{} at {index}", self.view.axis_name(*axis)),
                remark: format!("RMS {}× the median", brief(&ratio.into(), 3)),
                indices: vec![(*axis, index)],
            }));
        }
        let largest =
            self.reach().into_iter().flat_map(|reach| &reach.largest).map(|(index, value)| {
                Target {
                    kind: "largest",
                    place: format!("{index:?}"),
                    remark: fit(value, 6),
                    indices: index.iter().copied().enumerate().collect(),
                }
            });
        largest.chain(targets).collect()
    }

    pub(super) fn browse_values(&mut self, selected: usize, action: Option<Action>) {
        let targets = self.targets();
        match action {
            Some(Action::Accept) => {
                let mut index = self.view.cursor.clone();
                targets
                    .get(selected)
                    .into_iter()
                    .flat_map(|target| &target.indices)
                    .for_each(|&(axis, at)| index[axis] = at);
                self.leap_to(index);
            }
            Some(Action::Close | Action::Values) => {}
            _ => {
                let by =
                    action.and_then(|action| distance(action, [8, 0])).unwrap_or_default()[ROWS];
                let selected =
                    selected.saturating_add_signed(by).min(targets.len().saturating_sub(1));
                self.overlay = Some(Overlay::Values { selected });
            }
        }
    }
}

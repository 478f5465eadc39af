//! What a tensor may be, going by its shape. It only decides which keys are hinted at first.

use crate::explorer::context::Context;
use crate::explorer::picture::perform::colour_axis;
use crate::explorer::plane::{COLUMNS, ROWS};

/// The filters of a first convolution are images too, and are 7 wide.
const SMALLEST_IMAGE: usize = 7;
/// Stereo has two channels.
const MOST_CHANNELS: usize = 2;
const SHORTEST_SIGNAL: usize = 32;
/// ImageNet has this many classes, and every vocabulary has more.
const FEWEST_SCORES: usize = 1000;
/// Scores are many times as many as the positions that they are for, where weights are about square.
const SCORES_PER_ROW: usize = 16;

#[derive(Default)]
pub struct Likeness {
    pub is_image: bool,
    pub is_signal: bool,
    pub is_scores: bool,
}

impl Likeness {
    pub fn of(cx: &Context<'_>) -> Self {
        let Some(subject) = cx.document.numbers() else { return Self::default() };
        let shape = subject.shape();
        let has_sides = |channels: usize| {
            let others: Vec<_> =
                (0..shape.len()).filter(|axis| *axis != channels).map(|axis| shape[axis]).collect();
            // Four planes in a row are more often attention heads than an image with alpha.
            let is_near_end = channels + 1 == shape.len()
                || (channels + 3 == shape.len() && shape[channels] == 3);
            is_near_end
                && others
                    .last_chunk::<2>()
                    .is_some_and(|sides| sides.iter().all(|len| *len >= SMALLEST_IMAGE))
        };
        let size = cx.view.plane().size;
        let [short, long] = [size[ROWS].min(size[COLUMNS]), size[ROWS].max(size[COLUMNS])];
        let has_labels = cx.view.axes()[COLUMNS].is_some_and(|axis| cx.labels.has_names(axis));
        let is_wide = size[COLUMNS] >= FEWEST_SCORES.max(SCORES_PER_ROW.saturating_mul(size[ROWS]));
        let has_steps_across =
            cx.labels.axis_of_steps().is_some_and(|axis| cx.view.axes()[COLUMNS] == Some(axis));
        Self {
            is_image: colour_axis(shape).is_some_and(has_sides),
            is_signal: has_steps_across
                || long >= SHORTEST_SIGNAL
                    && (short == 1 || (short <= MOST_CHANNELS && size[ROWS] == short)),
            is_scores: subject.dtype().is_float()
                && !has_steps_across
                && (has_labels || (is_wide && shape.len() > 1)),
        }
    }
}

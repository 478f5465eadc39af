//! The heatmap as a PNG. Axes before the last two are laid side by side.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::{ControlFlow, Range};

use tensor_tui_core::internal::task::in_parallel;
use tensor_tui_core::internal::{Bin, Brief, Measure, Reduced, ravel};
use tensor_tui_core::{Check, Tensor};

use super::sheet::{SIDE, encode, lay_out};
use crate::colour::{Class, Depth, Map, Ramp, Scale, Scaling, Spread, Theme, class_of_bin};

/// A plane that is at most this many times as long as it is wide may be an image or a field, and
/// keeps its proportions. Video is 16:9. Longer ones, such as spectrograms, are squeezed.
pub const LONGEST_PICTURE: usize = 2;
const MOST_PANELS: usize = 32 * 32;
const BINS_AT_ONCE: usize = 16 << 10;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Look {
    pub measure: Measure,
    /// Whether a block shows its highest value, and not the one of the largest magnitude.
    pub takes_highest: bool,
    pub scaling: Scaling,
    pub map: Map,
    pub check: Check,
}

pub fn write(tensor: &Tensor<'_>, look: &Look, out: &mut dyn Write) -> io::Result<()> {
    if tensor.is_empty() {
        return Err(io::Error::other("a tensor with no elements has no picture"));
    }
    let mut lengths: Vec<_> = tensor.shape().iter().copied().filter(|len| *len > 1).collect();
    let plane = [lengths.pop().unwrap_or(1), lengths.pop().unwrap_or(1)];
    let (mut block, panels) = panel_blocks(&lengths);
    let across = (panels as f64).sqrt().ceil() as usize;
    lengths.extend(plane.iter().rev());
    let long = plane[0].max(plane[1]);
    let to_fit = |len: &usize| long.min(len.saturating_mul(LONGEST_PICTURE));
    block.extend(plane.iter().rev().map(|len| to_fit(len).div_ceil(SIDE / across)));
    let stack = tensor.reshape(&lengths)?;
    // A writer that has been told to stop says so when it is flushed.
    let mut proceed =
        || if out.flush().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let measure = (look.measure, look.takes_highest);
    let reduced = stack.reduce_briefly(&block, measure, &look.check, &mut proceed)?;

    let spread = Spread::of_bins(&reduced, tensor.dtype());
    let scale = Scale::new(&spread, look.scaling);
    let scale = if look.takes_highest { scale.rising() } else { scale };
    let theme = Theme { depth: Depth::True, light: false, map: look.map };
    let strays = if spread.has_neg_inf { stack.strays_beside_mask(proceed)? } else { None };
    let place = |index: &Vec<usize>| {
        let bin: Vec<_> = index.iter().zip(&block).map(|(at, len)| at / len).collect();
        ravel(&bin, reduced.shape())
    };
    let with_strays: Option<HashSet<_>> = strays
        .filter(|strays| strays.first.len() == strays.count)
        .map(|strays| strays.first.iter().map(place).collect());
    let class = |place: usize, bin: &Bin| {
        let is_masked = with_strays.as_ref().is_some_and(|places| !places.contains(&place));
        let hit = (look.check != Check::Abnormal && bin.has_hit()).then_some(Class::Hit);
        class_of_bin(bin, hit, is_masked, Some(&scale))
    };
    let ramp = Ramp::new(scale, &theme);
    let colours = colour_each(&reduced, |first, briefs| {
        ramp.colour(briefs, |nth| theme.rgb(class(first + nth, &briefs[nth].into())))
    })?;

    let [rows, columns] = [2, 1].map(|from_end| reduced.shape()[block.len() - from_end]);
    // The encoder can then use this memory, which is quicker than fresh memory.
    drop(reduced);
    encode(&lay_out(colours, [rows, columns], across), out)
}

/// `colour` gets some bins that follow each other, and the place of the first.
fn colour_each(
    reduced: &Reduced<Brief>,
    colour: impl Fn(usize, &[Brief]) -> Vec<[u8; 3]> + Sync,
) -> io::Result<Vec<[u8; 3]>> {
    let count = reduced.shape().iter().product::<usize>();
    let mut colours = Vec::with_capacity(count);
    let work = |places: Range<usize>| Ok(colour(places.start, &reduced.range(places)));
    in_parallel(0..count, BINS_AT_ONCE, work, |_, part| {
        colours.extend(part);
        ControlFlow::Continue(())
    })?;
    Ok(colours)
}

/// How many indices of each leading axis share a panel, and how many panels that makes.
fn panel_blocks(lengths: &[usize]) -> (Vec<usize>, usize) {
    let mut panels = 1;
    let blocks = lengths.iter().map(|len| {
        let block = len.div_ceil(MOST_PANELS / panels);
        panels *= len.div_ceil(block);
        block
    });
    (blocks.collect(), panels)
}

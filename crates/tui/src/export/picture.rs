//! The heatmap as a PNG. Axes before the last two are laid side by side.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::{ControlFlow, Range};

use tensor_tui_core::internal::task::in_parallel;
use tensor_tui_core::internal::{Bin, Measure, Reduced};
use tensor_tui_core::{Check, Tensor};

use crate::colour::{Class, Depth, Map, Scale, Scaling, Spread, Theme, class_of_bin};

/// The most bins along a side, and the size that a small picture is enlarged towards.
const SIDE: usize = 1000;
/// A plane that is at most this many times as long as it is wide may be an image or a field, and
/// keeps its proportions. Video is 16:9. Longer ones, such as spectrograms, fill both sides.
pub const LONGEST_PICTURE: usize = 2;
const MOST_PANELS: usize = 32 * 32;
/// Far more than the ramps have colours of 8 bits.
const LEVELS: usize = 4096;
const BINS_AT_ONCE: usize = 32 << 10;
const GAP_COLOUR: [u8; 3] = [0; 3];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Look {
    pub measure: Measure,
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
    let (short, long) = (plane[0].min(plane[1]), plane[0].max(plane[1]));
    let to_fit = |len: &usize| if long <= LONGEST_PICTURE * short { long } else { *len };
    block.extend(plane.iter().rev().map(|len| to_fit(len).div_ceil(SIDE / across)));
    let stack = tensor.reshape(&lengths)?;
    // A writer that has been told to stop says so when it is flushed.
    let mut proceed =
        || if out.flush().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let reduced = stack.reduce(&block, look.measure, &look.check, |_| proceed())?;

    let spread = Spread::of_bins(&reduced, tensor.dtype());
    let scale = Scale::new(&spread, look.scaling);
    let theme = Theme { depth: Depth::True, light: false, map: look.map };
    let strays = if spread.has_neg_inf { stack.strays_beside_mask(proceed)? } else { None };
    let place = |index: &Vec<usize>| {
        (0..block.len()).fold(0, |at, axis| at * reduced.shape()[axis] + index[axis] / block[axis])
    };
    let with_strays: Option<HashSet<_>> = strays
        .filter(|strays| strays.first.len() == strays.count)
        .map(|strays| strays.first.iter().map(place).collect());
    let class = |place: usize, bin: &Bin| {
        let is_masked = with_strays.as_ref().is_some_and(|places| !places.contains(&place));
        let hit = (look.check != Check::Abnormal && bin.has_hit()).then_some(Class::Hit);
        class_of_bin(bin, hit, is_masked, Some(&scale))
    };
    let ramp = (0..=LEVELS).map(|step| Class::Level(scale.level_at(step as f64 / LEVELS as f64)));
    let ramp: Vec<_> = ramp.map(|class| theme.rgb(class)).collect();
    let share_of_plain = scale.shares_of_plain();
    let colours = colour_each(&reduced, |place, bin| match share_of_plain(bin) {
        Some(share) => ramp[LEVELS.min((share * LEVELS as f64 + 0.5) as u32 as usize)],
        None => theme.rgb(class(place, bin)),
    })?;

    let [rows, columns] = [2, 1].map(|from_end| reduced.shape()[block.len() - from_end]);
    encode(&lay_out(colours, [rows, columns], across), out)
}

/// On every core, since a million bins take as long to colour as 100 MiB take to scan.
fn colour_each(
    reduced: &Reduced,
    colour: impl Fn(usize, &Bin) -> [u8; 3] + Sync,
) -> io::Result<Vec<[u8; 3]>> {
    let count = reduced.shape().iter().product::<usize>();
    let mut colours = Vec::with_capacity(count);
    let work = |places: Range<usize>| {
        let mut part = Vec::with_capacity(places.len());
        reduced
            .for_each_in(places.clone(), |bin| part.push(colour(places.start + part.len(), bin)));
        Ok(part)
    };
    in_parallel(0..count, BINS_AT_ONCE, work, |_, part| {
        colours.extend(part);
        ControlFlow::Continue(())
    })?;
    Ok(colours)
}

struct Image {
    pixels: Vec<[u8; 3]>,
    width: usize,
}

/// Enlarges each panel of `rows` by `columns` colours, and puts `across` of them side by side.
fn lay_out(colours: Vec<[u8; 3]>, [rows, columns]: [usize; 2], across: usize) -> Image {
    let panels = colours.len() / (rows * columns);
    let wide = (SIDE / across / rows.max(columns)).max(1);
    let [tall, wide] = [rows, columns].map(|len| wide.max(SIDE / across / 8 / len));
    if [panels, tall, wide] == [1; 3] {
        return Image { pixels: colours, width: columns };
    }
    let gap = if panels > 1 { 4 } else { 0 };
    let pitch_y = rows * tall + gap;
    let pitch_x = columns * wide + gap;
    let height = panels.div_ceil(across) * pitch_y - gap;
    let width = across * pitch_x - gap;
    let mut pixels = vec![GAP_COLOUR; height * width];
    for (nth, line) in colours.chunks(columns).enumerate() {
        let (panel, row) = (nth / rows, nth % rows);
        let corner = (panel / across * pitch_y + row * tall) * width + panel % across * pitch_x;
        let first = corner..corner + columns * wide;
        for (cell, colour) in pixels[first.clone()].chunks_mut(wide).zip(line) {
            cell.fill(*colour);
        }
        (1..tall).for_each(|below| pixels.copy_within(first.clone(), corner + below * width));
    }
    Image { pixels, width }
}

fn encode(image: &Image, out: &mut dyn Write) -> io::Result<()> {
    let height = image.pixels.len() / image.width;
    let mut encoder = png::Encoder::new(out, image.width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    // Trying every filter on each row takes longer than compressing it, and gains little on noise.
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.pixels.as_flattened())?;
    Ok(writer.finish()?)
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

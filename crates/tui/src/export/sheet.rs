//! Panels of coloured cells, enlarged and laid side by side in a PNG.

use std::io::{self, Write};

/// The most cells along a side, and the size that a small picture is enlarged towards.
pub const SIDE: usize = 1000;
const GAP_COLOUR: [u8; 3] = [0; 3];

pub struct Image {
    pixels: Vec<[u8; 3]>,
    width: usize,
}

/// Enlarges each panel of `rows` by `columns` colours, and puts `across` of them side by side.
pub fn lay_out(colours: Vec<[u8; 3]>, [rows, columns]: [usize; 2], across: usize) -> Image {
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

pub fn encode(image: &Image, out: &mut dyn Write) -> io::Result<()> {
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

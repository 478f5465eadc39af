//! Panels of coloured cells, enlarged and laid side by side in a PNG.

use std::io::{self, Write};

use png::Compression;

/// The most cells along a side, and the size that a small picture is enlarged towards.
pub const SIDE: usize = 1000;
const GAP_COLOUR: [u8; 3] = [0; 3];
/// Compressing a million pixels takes as long as scanning 100 MiB. It saves nothing on Gaussian
/// noise, which is what most weights look like, and a tenth on uniform noise.
const LEAST_SAVING: f64 = 0.15;
/// Each row is compressed against the one above it, so a band has several.
const BAND_ROWS: usize = 4;
const TRIED_BANDS: usize = 6;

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
    let compression =
        if is_worth_compressing(image)? { Compression::Fast } else { Compression::NoCompression };
    encode_with(compression, image, out)
}

/// Tries it on a few bands of rows from all over the image.
fn is_worth_compressing(image: &Image) -> io::Result<bool> {
    let bands = image.pixels.chunks(BAND_ROWS * image.width);
    let step = bands.len().div_ceil(TRIED_BANDS);
    let tried: Vec<_> = bands.skip(step / 2).step_by(step).collect();
    let sample = Image { pixels: tried.concat(), width: image.width };
    let mut compressed = Vec::new();
    encode_with(Compression::Fast, &sample, &mut compressed)?;
    Ok(compressed.len() as f64 <= (1.0 - LEAST_SAVING) * size_of_val(&*sample.pixels) as f64)
}

fn encode_with(compression: Compression, image: &Image, out: &mut dyn Write) -> io::Result<()> {
    let height = image.pixels.len() / image.width;
    let mut encoder = png::Encoder::new(out, image.width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(compression);
    // Trying every filter on each row takes longer than compressing it.
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.pixels.as_flattened())?;
    Ok(writer.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_image_that_shrinks_is_compressed_and_both_kinds_read_back() {
        let noise = |at: u32| at.wrapping_mul(at).wrapping_mul(2_654_435_761).to_be_bytes()[0];
        let noisy: Vec<_> =
            (0..90_000).map(|at| [0, 1, 2].map(|part| noise(3 * at + part))).collect();
        let mut half_masked = noisy.clone();
        half_masked[45_000..].fill([9; 3]);
        for (pixels, shrinks) in [(noisy, false), (half_masked, true)] {
            let image = Image { pixels, width: 300 };
            assert_eq!(is_worth_compressing(&image).unwrap(), shrinks);
            let mut file = Vec::new();
            encode(&image, &mut file).unwrap();
            let mut read = vec![0; size_of_val(&*image.pixels)];
            assert_eq!(file.len() < read.len(), shrinks);
            let mut reader = png::Decoder::new(io::Cursor::new(file)).read_info().unwrap();
            reader.next_frame(&mut read).unwrap();
            assert!(read == image.pixels.as_flattened());
        }
    }
}

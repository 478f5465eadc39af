use ratatui::style::{Color, Modifier, Style};

use super::depth::{Rgb, look_of, luminance, nearest_indexed};
use super::{Class, Depth, Level, Map};

/// Behind numbers only this much of each ramp is used, so that the text leads.
const TINT_BEHIND_TEXT: f64 = 0.6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Theme {
    pub depth: Depth,
    pub light: bool,
    pub map: Map,
}

/// A colour for the terminal, and how it looks.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Paint(Color, Rgb);

impl Theme {
    pub fn from_environment(colour: bool) -> Self {
        // Set by some terminals as `foreground;background`. The terminal's own answer overrides it.
        let named = std::env::var("COLORFGBG").unwrap_or_default();
        let light = matches!(named.rsplit(';').next(), Some("7" | "15"));
        Self {
            depth: if colour { Depth::from_environment() } else { Depth::None },
            light,
            map: Map::default(),
        }
    }

    fn paint(&self, colour: Rgb, basic: Color) -> Paint {
        let (colour, seen) = match self.depth {
            Depth::None => return Paint(Color::Reset, colour),
            Depth::Sixteen => {
                let dark = [Color::Black, Color::Red, Color::Blue, Color::Magenta, Color::DarkGray];
                return Paint(basic, [if dark.contains(&basic) { 0 } else { 255 }; 3]);
            }
            Depth::Indexed => {
                (Color::Indexed(nearest_indexed(colour)), look_of(nearest_indexed(colour)))
            }
            Depth::True => (Color::Rgb(colour[0], colour[1], colour[2]), colour),
        };
        Paint(colour, seen)
    }

    fn pick<T>(&self, dark: T, light: T) -> T {
        if self.light { light } else { dark }
    }

    fn level_paint(&self, level: Level, strength: f64) -> Paint {
        let basic = if level.signed < 0.0 {
            [Color::Blue, Color::LightBlue]
        } else {
            [Color::Red, Color::LightRed]
        };
        let basic = match strength * level.signed.abs() {
            ..0.25 => self.pick(Color::Black, Color::White),
            ..0.7 => self.pick(basic[0], basic[1]),
            _ => self.pick(basic[1], basic[0]),
        };
        let indexed = if self.depth == Depth::Indexed {
            self.map.indexed(level, strength, self.light)
        } else {
            None
        };
        self.paint(
            indexed.map_or_else(|| self.map.colour(level, strength, self.light), look_of),
            basic,
        )
    }

    /// A class's colour in an image.
    pub fn rgb(&self, class: Class) -> Rgb {
        if let Color::Rgb(r, g, b) = self.pixel(class) { [r, g, b] } else { [0; 3] }
    }

    /// The colour in an image of a mark on a pixel of this class.
    pub fn rgb_of_mark_on(&self, class: Class) -> Rgb {
        if let Some(Color::Rgb(r, g, b)) = self.on_pixel(class).fg { [r, g, b] } else { [255; 3] }
    }

    fn class_paint(&self, class: Class) -> Paint {
        match class {
            Class::Level(level) => self.level_paint(level, 1.0),
            Class::Clipped { high: true } => self.paint(
                self.pick([255, 222, 196], [96, 32, 0]),
                self.pick(Color::White, Color::Black),
            ),
            Class::Clipped { high: false } => self.paint(
                self.pick([204, 226, 255], [8, 32, 96]),
                self.pick(Color::Gray, Color::DarkGray),
            ),
            Class::Colour(colour) => {
                use Color::{Black, Blue, Cyan, Gray, Green, Magenta, Red, Yellow};
                let [r, g, b] = colour.map(|channel| usize::from(channel > 127));
                self.paint(
                    colour,
                    [Black, Red, Green, Yellow, Blue, Magenta, Cyan, Gray][r + 2 * g + 4 * b],
                )
            }
            Class::Mask => self.paint(
                self.pick([78, 78, 80], [198, 198, 198]),
                self.pick(Color::DarkGray, Color::Gray),
            ),
            Class::Nan => self.paint([255, 72, 208], Color::LightMagenta),
            Class::PosInf => {
                self.paint(self.pick([255, 240, 64], [240, 208, 0]), Color::LightYellow)
            }
            Class::NegInf => self.paint(self.pick([64, 244, 228], [0, 208, 192]), Color::LightCyan),
            Class::Hit => self.paint(self.pick([112, 232, 96], [64, 200, 64]), Color::LightGreen),
            Class::Mismatch => self.paint([200, 24, 56], Color::Magenta),
            Class::Plain => Paint(Color::Reset, [0; 3]),
        }
    }

    fn on(&self, Paint(background, seen): Paint) -> Style {
        // The luminance at which black and white have equal contrast.
        let text = match luminance(seen) > 0.179 {
            _ if background == Color::Reset => Color::Reset,
            true => self.paint([0, 0, 0], Color::Black).0,
            false => self.paint([240, 240, 240], Color::White).0,
        };
        Style::new().bg(background).fg(text)
    }

    /// The colour of a heatmap pixel.
    pub fn pixel(&self, class: Class) -> Color {
        self.class_paint(class).0
    }

    /// A mark drawn on a heatmap pixel.
    pub fn on_pixel(&self, class: Class) -> Style {
        self.on(self.class_paint(class))
    }

    /// The style of a number in the grid.
    pub fn cell(&self, class: Class) -> Style {
        if let (Class::Level(level), Depth::Indexed, false) = (class, self.depth, self.light)
            && let Some(ink) = self.map.indexed_ink(level)
        {
            return Style::new().fg(Color::Indexed(ink));
        }
        match class {
            Class::Level(level) => self.on(self.level_paint(level, TINT_BEHIND_TEXT)),
            Class::Clipped { high } => {
                let level = Level { signed: if high { 1.0 } else { -1.0 }, share: f64::from(high) };
                self.on(self.level_paint(level, 0.9)).bold()
            }
            Class::Plain => Style::new(),
            Class::Mask => self.faint(),
            _ if self.depth == Depth::None => Style::new().bold().underlined(),
            _ => self.on_pixel(class).bold(),
        }
    }

    /// The cursor keeps the colour of a value that stands out.
    pub fn cursor(&self, class: Class) -> Style {
        match class {
            _ if self.depth == Depth::None => Style::new().reversed().bold(),
            _ if class.stands_out() => self.cell(class),
            _ => self.on(self.cursor_paint()).bold(),
        }
    }

    fn cursor_paint(&self) -> Paint {
        self.paint(self.pick([255; 3], [0; 3]), self.pick(Color::White, Color::Black))
    }

    pub fn selection(&self) -> Style {
        let paint = self.paint(
            self.pick([88, 94, 108], [196, 200, 208]),
            self.pick(Color::DarkGray, Color::Gray),
        );
        if self.depth == Depth::None { Style::new().reversed() } else { self.on(paint) }
    }

    /// Text in the colour of a class, on the terminal's own background.
    pub fn ink(&self, class: Class) -> Style {
        let (on_light, basic) = match class {
            Class::Nan => ([192, 0, 144], Color::Magenta),
            Class::PosInf => ([144, 112, 0], Color::Yellow),
            Class::NegInf => ([0, 128, 120], Color::Cyan),
            Class::Hit => ([24, 128, 24], Color::Green),
            Class::Mask => return self.faint(),
            Class::Mismatch => return self.warning(),
            _ => return Style::new(),
        };
        Style::new().fg(self.pick(self.pixel(class), self.paint(on_light, basic).0)).bold()
    }

    pub fn faint(&self) -> Style {
        match self.depth {
            Depth::None | Depth::Sixteen => Style::new().add_modifier(Modifier::DIM),
            _ => Style::new()
                .fg(self.paint(self.pick([134, 140, 152], [108, 112, 120]), Color::Reset).0),
        }
    }

    pub fn border(&self) -> Style {
        Style::new().fg(self.paint(self.pick([74, 79, 90], [184, 188, 194]), Color::DarkGray).0)
    }

    pub fn accent(&self) -> Style {
        let colour = self.pick([125, 190, 255], [16, 92, 190]);
        Style::new().fg(self.paint(colour, self.pick(Color::LightBlue, Color::Blue)).0).bold()
    }

    pub fn warning(&self) -> Style {
        let colour = self.pick([255, 150, 120], [186, 44, 20]);
        Style::new().fg(self.paint(colour, self.pick(Color::LightRed, Color::Red)).0).bold()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_legible_on_every_cell() {
        let levels = (-50..=50)
            .map(|step| f64::from(step) / 50.0)
            .map(|signed| Class::Level(Level { signed, share: signed.abs() }));
        for class in levels.chain([
            Class::Nan,
            Class::PosInf,
            Class::NegInf,
            Class::Hit,
            Class::Clipped { high: true },
        ]) {
            for light in [false, true] {
                let style = Theme { depth: Depth::True, light, map: Map::default() }.cell(class);
                let [a, b] = [style.fg, style.bg].map(|colour| match colour {
                    Some(Color::Rgb(r, g, b)) => luminance([r, g, b]) + 0.05,
                    other => panic!("{other:?}"),
                });
                assert!(a.max(b) / a.min(b) >= 4.0, "{class:?}: {style:?}");
            }
        }
    }
}

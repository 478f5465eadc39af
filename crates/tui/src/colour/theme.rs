use ratatui::style::{Color, Modifier, Style};

use super::depth::{Rgb, along, luminance, nearest_indexed};
use super::{Class, Depth};

/// From zero outwards. The special classes take the hues that these leave free.
const DARK_POSITIVE: [Rgb; 4] = [[27, 29, 35], [112, 54, 30], [196, 96, 36], [250, 166, 92]];
const DARK_NEGATIVE: [Rgb; 4] = [[27, 29, 35], [28, 66, 122], [44, 114, 200], [120, 176, 250]];
const LIGHT_POSITIVE: [Rgb; 4] = [[247, 247, 245], [250, 200, 160], [228, 128, 60], [160, 62, 16]];
const LIGHT_NEGATIVE: [Rgb; 4] = [[247, 247, 245], [176, 208, 242], [84, 146, 218], [24, 74, 156]];
/// Behind numbers only this much of each ramp is used, so that the text leads.
const TINT_BEHIND_TEXT: f64 = 0.6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Theme {
    pub depth: Depth,
    pub light: bool,
}

/// A colour for the terminal, and whether dark text reads better on it than light.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Paint(Color, bool);

impl Theme {
    pub fn from_environment(colour: bool) -> Self {
        // Set by some terminals as `foreground;background`. The terminal's own answer overrides it.
        let named = std::env::var("COLORFGBG").unwrap_or_default();
        let light = matches!(named.rsplit(';').next(), Some("7" | "15"));
        Self { depth: if colour { Depth::from_environment() } else { Depth::None }, light }
    }

    fn paint(&self, colour: Rgb, basic: Color) -> Paint {
        let (colour, seen) = match self.depth {
            Depth::None => return Paint(Color::Reset, false),
            Depth::Sixteen => {
                let dark = [Color::Black, Color::Red, Color::Blue, Color::Magenta, Color::DarkGray];
                return Paint(basic, !dark.contains(&basic));
            }
            Depth::Indexed => nearest_indexed(colour),
            Depth::True => (Color::Rgb(colour[0], colour[1], colour[2]), colour),
        };
        // The luminance at which black and white have equal contrast.
        Paint(colour, luminance(seen) > 0.179)
    }

    fn pick<T>(&self, dark: T, light: T) -> T {
        if self.light { light } else { dark }
    }

    fn class_paint(&self, class: Class) -> Paint {
        match class {
            Class::Level(level) => {
                let (ramp, basic) = match level < 0.0 {
                    true => {
                        (self.pick(DARK_NEGATIVE, LIGHT_NEGATIVE), [Color::Blue, Color::LightBlue])
                    }
                    false => {
                        (self.pick(DARK_POSITIVE, LIGHT_POSITIVE), [Color::Red, Color::LightRed])
                    }
                };
                let basic = match level.abs() {
                    ..0.25 => self.pick(Color::Black, Color::White),
                    ..0.7 => self.pick(basic[0], basic[1]),
                    _ => self.pick(basic[1], basic[0]),
                };
                self.paint(along(&ramp, level.abs()), basic)
            }
            Class::Mask => self.paint(
                self.pick([52, 54, 58], [214, 214, 214]),
                self.pick(Color::DarkGray, Color::Gray),
            ),
            Class::Nan => self.paint([255, 72, 208], Color::LightMagenta),
            Class::PosInf => {
                self.paint(self.pick([255, 240, 64], [240, 208, 0]), Color::LightYellow)
            }
            Class::NegInf => self.paint(self.pick([64, 244, 228], [0, 208, 192]), Color::LightCyan),
            Class::Hit => self.paint(self.pick([112, 232, 96], [64, 200, 64]), Color::LightGreen),
            Class::Plain => Paint(Color::Reset, self.light),
        }
    }

    fn on(&self, Paint(background, wants_dark_text): Paint) -> Style {
        let text = match wants_dark_text {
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
        match class {
            Class::Level(level) => self.on_pixel(Class::Level(level * TINT_BEHIND_TEXT)),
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
            Class::Nan | Class::PosInf | Class::NegInf | Class::Hit => self.cell(class),
            _ => self.on(self.cursor_paint()).bold(),
        }
    }

    fn cursor_paint(&self) -> Paint {
        self.paint(self.pick([255; 3], [0; 3]), self.pick(Color::White, Color::Black))
    }

    pub fn cursor_pixel(&self) -> Color {
        self.cursor_paint().0
    }

    /// Text in the colour of a class, on the terminal's own background.
    pub fn ink(&self, class: Class) -> Style {
        let (on_light, basic) = match class {
            Class::Nan => ([192, 0, 144], Color::Magenta),
            Class::PosInf => ([144, 112, 0], Color::Yellow),
            Class::NegInf => ([0, 128, 120], Color::Cyan),
            Class::Hit => ([24, 128, 24], Color::Green),
            Class::Mask => return self.faint(),
            Class::Level(_) | Class::Plain => return Style::new(),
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
        let levels = (-50..=50).map(|step| Class::Level(f64::from(step) / 50.0));
        for class in levels.chain([Class::Nan, Class::PosInf, Class::NegInf, Class::Hit]) {
            for light in [false, true] {
                let style = Theme { depth: Depth::True, light }.cell(class);
                let [a, b] = [style.fg, style.bg].map(|colour| match colour {
                    Some(Color::Rgb(r, g, b)) => luminance([r, g, b]) + 0.05,
                    other => panic!("{other:?}"),
                });
                assert!(a.max(b) / a.min(b) >= 4.0, "{class:?}: {style:?}");
            }
        }
    }
}

//! The user's settings file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use tensor_tui_formats::internal::read_text;
use toml::Spanned;

use super::action::Action;
use super::choice::pick;
use super::graphics::{PixelChoice, Protocol};
use super::keymap::Keymap;
use crate::colour::Map;

const MOST_BYTES: u64 = 1 << 20;
const THEMES: [(Option<bool>, &str); 3] =
    [(None, "auto"), (Some(false), "dark"), (Some(true), "light")];
const PIXELS: [(PixelChoice, &str); 5] = [
    (PixelChoice::Auto, "auto"),
    (PixelChoice::Off, "off"),
    (PixelChoice::Forced(Protocol::Kitty), "kitty"),
    (PixelChoice::Forced(Protocol::Sixel), "sixel"),
    (PixelChoice::Forced(Protocol::Iterm2), "iterm2"),
];

#[derive(Debug, Default, PartialEq)]
pub struct Settings {
    /// `None` leaves it to the terminal.
    pub is_light: Option<bool>,
    pub map: Map,
    pub pixels: PixelChoice,
    pub keys: Keymap,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(alias = "Theme")]
    theme: Option<Spanned<String>>,
    #[serde(alias = "colors", alias = "Colors", alias = "Colours")]
    colours: Option<Spanned<String>>,
    #[serde(alias = "Pixels")]
    pixels: Option<Spanned<String>>,
    #[serde(default, alias = "Keys")]
    keys: BTreeMap<String, Spanned<String>>,
}

/// The bytes at fault, and what is wrong with them.
type Mistake = (Range<usize>, String);

impl Settings {
    /// The defaults, if there is no file.
    pub fn load() -> Result<Self> {
        let Some(folder) = crate::folders::config() else { return Ok(Self::default()) };
        let path = folder.join("settings.toml");
        let read = || match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            found => {
                let found = found?;
                ensure!(found.is_file() && found.len() <= MOST_BYTES, "it is no small text file");
                Ok(read_text(&path, MOST_BYTES as usize)?)
            }
        };
        let text = read().with_context(|| path.display().to_string())?;
        Self::parse(&text).map_err(|error| anyhow!("{}: {error}", path.display()))
    }

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let written = toml::from_str(text)
            .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()));
        written.and_then(Self::of).map_err(|(span, cause)| {
            let line = 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
            format!("line {line}: {cause}")
        })
    }

    fn of(written: Written) -> Result<Self, Mistake> {
        Ok(Self {
            is_light: chosen(&THEMES, written.theme)?,
            map: chosen(&Map::ALL, written.colours)?,
            pixels: chosen(&PIXELS, written.pixels)?,
            keys: keymap(written.keys)?,
        })
    }
}

fn chosen<T: Copy + Default + PartialEq>(
    choices: &[(T, &'static str)],
    written: Option<Spanned<String>>,
) -> Result<T, Mistake> {
    match written.filter(|name| !name.get_ref().trim().is_empty()) {
        Some(name) => pick(choices, T::default(), name.get_ref())
            .map(|choice| choice.0)
            .map_err(|error| (name.span(), error)),
        None => Ok(T::default()),
    }
}

fn keymap(written: BTreeMap<String, Spanned<String>>) -> Result<Keymap, Mistake> {
    let mut lines: Vec<_> = written.into_iter().collect();
    lines.sort_by_key(|(_, keys)| keys.span().start);
    let mut keymap = Keymap::default();
    let mut set = Vec::new();
    for (name, keys) in lines {
        let mistake = |cause: String| (keys.span(), cause);
        let action = Action::named(&name)
            .ok_or_else(|| mistake(format!("{name:?} is no action; Ctrl-p lists their names")))?;
        let parsed = keys.get_ref().split_whitespace().map(str::parse).collect::<Result<_, _>>();
        let losers = parsed.and_then(|keys| keymap.bind(action, keys)).map_err(mistake)?;
        if let Some(other) = losers.into_iter().find(|loser| set.contains(loser)) {
            return Err(mistake(format!("{name} and {} are given the same key", other.name())));
        }
        set.push(action);
    }
    Ok(keymap)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explorer::input::Key;
    use crate::explorer::navigation::action::NavigationAction;

    #[test]
    fn the_manuals_example_is_read_however_it_was_saved() {
        let page = include_str!("../../../../docs/settings.md");
        let example = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
        let settings = Settings::parse(example).unwrap();
        assert_eq!((settings.is_light, settings.map), (Some(true), Map::Viridis));
        assert_eq!(
            settings.keys.action(Key::Ctrl('n'), None),
            Some(NavigationAction::NextHit.into())
        );
        let saved =
            example.replace('\n', "\r\n").replace("light", "Light").replace("Ctrl-", "CTRL+");
        assert_eq!(Settings::parse(&format!("\u{feff}{saved}")), Ok(settings));
        assert_eq!(Settings::parse(""), Ok(Settings::default()));
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (text, expected) in [
            ("\ntheme = 'pink'", "line 2: choose from auto, dark, light"),
            ("theme = 'dark'\n\ncolour = 'grey'", "line 3: unknown field `colour`"),
            ("# é\ntheme = dark", "line 2: "),
            ("[keys]\nnxt = 'n'", "line 2: \"nxt\" is no action"),
            ("[keys]\nup = 'k'\ndown = 'jj'", "line 3: \"jj\" is not a key"),
            ("[keys]\nup = 'U'\ndown = 'U'", "line 3: down and up are given the same key"),
            ("[keys]\ncopy = 'Ctrl-c'", "line 2: Ctrl-c always quits"),
        ] {
            let error = Settings::parse(text).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}

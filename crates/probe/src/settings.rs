//! The environment, read once.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use once_cell::race::OnceBox;
use wildmatch::WildMatch;

use crate::protocol::Against;
use crate::say;

const TIMEOUT_UNDER_CI: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    Auto,
    Wait,
    Attached,
    Prompt,
    Record,
    Monitor,
    Off,
}

pub struct Settings {
    pub mode: Mode,
    pub timeout: Option<Duration>,
    pub under_ci: bool,
    /// Set in one process of a distributed job.
    pub rank: Option<u32>,
    pub against: Option<Against>,
    tags: Vec<WildMatch>,
}

/// Where dumps and a monitor's files go. It is read each time, so that a program can change it.
pub fn output_folder() -> PathBuf {
    let mut path = PathBuf::from(env::var_os("TENSOR_TUI_DIR").unwrap_or_default());
    path.extend(settings().rank.map(|rank| format!("rank-{rank}")));
    path
}

pub fn settings() -> &'static Settings {
    // It takes no lock, which a fork could leave held.
    static SETTINGS: OnceBox<Settings> = OnceBox::new();
    SETTINGS.get_or_init(|| Box::new(Settings::read(&variable)))
}

/// Gives a variable of the environment by its name.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Blank counts as unset.
pub fn variable(name: &str) -> Option<String> {
    unless_blank(&env::var(name).ok()?)
}

fn unless_blank(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A value that makes no sense is reported and then ignored.
fn parsed<T>(
    variable: Environment<'_>,
    name: &str,
    expected: &str,
    parse: fn(&str) -> Option<T>,
) -> Option<T> {
    let text = variable(name)?;
    let value = parse(&text.to_lowercase());
    if value.is_none() {
        say(format!("{name}={text:?} is ignored: it should be {expected}"));
    }
    value
}

impl Settings {
    fn read(variable: Environment<'_>) -> Self {
        let modes = "auto, wait, attached, prompt, record, monitor or off";
        let mode = parsed(variable, "TENSOR_TUI", modes, parse_mode).unwrap_or(Mode::Auto);
        let rank = rank(variable);
        let ranks = parsed(variable, "TENSOR_TUI_RANKS", "ranks such as 0,4-7", parse_ranks);
        let is_chosen = |ranks: Vec<(u32, u32)>| {
            ranks.into_iter().any(|(first, last)| (first..=last).contains(&rank.unwrap_or(0)))
        };
        let under_ci =
            variable("CI").is_some_and(|ci| !["0", "false"].contains(&&*ci.to_lowercase()));
        let timeout = parsed(
            variable,
            "TENSOR_TUI_TIMEOUT",
            "a time such as 30, 500ms or 5m",
            parse_duration,
        );
        let tags = variable("TENSOR_TUI_TAGS").unwrap_or_default();
        Self {
            mode: if ranks.is_none_or(is_chosen) { mode } else { Mode::Off },
            timeout: timeout.or(under_ci.then_some(TIMEOUT_UNDER_CI)),
            under_ci,
            rank,
            against: variable("TENSOR_TUI_AGAINST").map(|reference| Against {
                reference,
                flags: variable("TENSOR_TUI_AGAINST_FLAGS").unwrap_or_default(),
                folder: env::current_dir().unwrap_or_default().display().to_string(),
                history: None,
            }),
            tags: tags
                .split(',')
                .map(str::trim)
                .filter(|tag| !tag.is_empty())
                .map(WildMatch::new_case_insensitive)
                .collect(),
        }
    }

    pub fn allows(&self, tag: &str) -> bool {
        self.tags.is_empty() || self.tags.iter().any(|glob| glob.matches(tag))
    }
}

/// Slurm numbers the only task of a job too, and that is no rank.
fn rank(variable: Environment<'_>) -> Option<u32> {
    let is_slurm_group = variable("SLURM_NTASKS").is_some_and(|tasks| tasks != "1");
    let names = ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"].into_iter();
    names
        .chain(is_slurm_group.then_some("SLURM_PROCID"))
        .find_map(|name| variable(name)?.parse().ok())
}

fn parse_mode(text: &str) -> Option<Mode> {
    Some(match text {
        "auto" | "on" | "1" | "true" => Mode::Auto,
        "wait" => Mode::Wait,
        "attached" => Mode::Attached,
        "prompt" => Mode::Prompt,
        "record" => Mode::Record,
        "monitor" => Mode::Monitor,
        "off" | "0" | "false" | "no" => Mode::Off,
        _ => return None,
    })
}

fn parse_ranks(text: &str) -> Option<Vec<(u32, u32)>> {
    let range = |term: &str| {
        let (first, last) = if term == "all" {
            ("0", "4294967295")
        } else {
            term.split_once('-').unwrap_or((term, term))
        };
        Some((first.parse().ok()?, last.parse().ok()?))
    };
    text.replace(" - ", "-")
        .split([',', ' ', '[', ']'])
        .filter(|term| !term.is_empty())
        .map(range)
        .collect()
}

fn parse_duration(text: &str) -> Option<Duration> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "ms" => 1e-3,
        "" | "s" | "sec" => 1.0,
        "m" | "min" => 60.0,
        "h" => 3600.0,
        _ => return None,
    };
    // Capped at a few years, so that adding it to an `Instant` cannot overflow.
    Duration::try_from_secs_f64((number.trim().parse::<f64>().ok()? * unit).min(1e8)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_read_as_people_write_them() {
        for case in tensor_tui_test_helpers::vectors("settings") {
            let settings = Settings::read(&|name| unless_blank(case["env"][name].as_str()?));
            let tags = ["attn.0", "MLP", "x[0]"].into_iter().filter(|tag| settings.allows(tag));
            let read = serde_json::json!({
                "mode": format!("{:?}", settings.mode).to_lowercase(),
                "timeout": settings.timeout.map(|time| time.as_secs_f64()),
                "rank": settings.rank,
                "against": settings.against.as_ref().map(|it| [&it.reference, &it.flags]),
                "tags": tags.collect::<Vec<_>>(),
            });
            for (key, expected) in case["means"].as_object().unwrap() {
                assert_eq!(&read[key], expected, "{case}");
            }
        }
    }
}

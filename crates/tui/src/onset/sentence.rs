//! An onset in words.

use std::fmt;

use tensor_tui_core::internal::compare::figure;
use tensor_tui_formats::internal::monitor::Kind;

use super::thresholds::YOUNGEST_RUNAWAY;
use super::{Failure, Onset, Rule};
use crate::text::grouped;

impl Rule {
    /// As the JSON gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spike { .. } => "spike",
            Self::Growth { .. } => "growth",
            Self::Relapse { .. } => "relapse",
            Self::NonFinite => "non-finite",
        }
    }
}

impl fmt::Display for Onset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { prefix, tensor, kind, step, rule, failure, .. } = self;
        if !prefix.is_empty() {
            write!(f, "in {}, ", prefix.trim_end_matches('/'))?;
        }
        let subject = subject(tensor, *kind);
        match rule {
            Rule::Spike { times } if *kind == Kind::Input => {
                write!(f, "{subject} of step {step} was {} times its usual size", rounded(*times))?;
            }
            Rule::Spike { times } => write!(
                f,
                "{subject} leapt to {} times its usual size at step {step}",
                rounded(*times)
            )?,
            Rule::Growth { .. } if failure.is_some() => {
                write!(f, "{subject} began to grow near step {step}")?
            }
            Rule::Growth { times } => {
                write!(
                    f,
                    "{subject} began to grow near step {step}, to {} times its earlier size",
                    rounded(*times)
                )?;
            }
            Rule::Relapse { times } => {
                write!(
                    f,
                    "{subject} began to rise near step {step}, to {} times its best",
                    rounded(*times)
                )?;
            }
            Rule::NonFinite => {
                let value = failure.as_ref().map_or("NaN", |failure| failure.value);
                return match kind {
                    Kind::Input => write!(f, "{subject} of step {step} held {value}"),
                    _ if *step < YOUNGEST_RUNAWAY => {
                        write!(f, "{subject} was the first to hold {value}, at step {step}")
                    }
                    _ => write!(
                        f,
                        "{subject} was the first to hold {value}, at step {step}, with no growth before it"
                    ),
                };
            }
        }
        match failure {
            Some(Failure { tensor: other, kind: other_kind, step, value })
                if (other, other_kind) != (tensor, kind) =>
            {
                write!(
                    f,
                    ", and {} reached {value} at step {step}",
                    self::subject(other, *other_kind)
                )
            }
            Some(Failure { step, value, .. }) => write!(f, ", and reached {value} at step {step}"),
            None => Ok(()),
        }
    }
}

pub(super) fn subject(name: &str, kind: Kind) -> String {
    match (kind, name.strip_prefix("input.")) {
        (Kind::Input, Some(argument)) => format!("the input {argument}"),
        (Kind::Input | Kind::Logged, _) => format!("the {name}"),
        (Kind::Gradient, _) => format!("the gradient of {name}"),
        (Kind::Activation, _) if name == "output" => "the output".into(),
        (Kind::Activation, _) if name.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("layer {name}")
        }
        (Kind::Weight | Kind::Activation | Kind::Breakpoint, _) => name.into(),
    }
}

/// To two significant digits, since a usual size is known no better.
pub(super) fn rounded(times: f32) -> String {
    let near: f64 = format!("{times:.1e}").parse().unwrap_or(f64::INFINITY);
    if (100.0..1e7).contains(&near) {
        let digits = grouped(near as usize);
        if digits.len() == 4 { format!("{},{}", &digits[..1], &digits[1..]) } else { digits }
    } else {
        figure(near)
    }
}

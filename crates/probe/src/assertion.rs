//! What [`assert_close!`](crate::assert_close) expands to.

use std::ops::ControlFlow::Continue;

use tensor_tui_core::Tolerance;
use tensor_tui_core::internal::compare::{
    Effort, Pair, Rules, describe, explain, judge_alone, rearrangement,
};

use crate::dump::dump_next;
use crate::{Inspector, Result, Tensor};

/// Each method is one of the macro's options.
#[derive(Default)]
pub struct Closeness {
    rtol: Option<f64>,
    atol: Option<f64>,
    dumps: Option<bool>,
}

#[allow(missing_docs)]
impl Closeness {
    pub fn rtol(self, rtol: impl Into<f64>) -> Self {
        Self { rtol: Some(rtol.into()), ..self }
    }

    pub fn atol(self, atol: impl Into<f64>) -> Self {
        Self { atol: Some(atol.into()), ..self }
    }

    pub fn dump(self, dumps: bool) -> Self {
        Self { dumps: Some(dumps), ..self }
    }

    #[track_caller]
    pub fn assert(&self, names: [&str; 2], got: Inspector<'_>, want: Inspector<'_>) {
        let failure = got.tensor().and_then(|got| self.failure(&got, &want.tensor()?));
        if let Some(failure) =
            failure.unwrap_or_else(|error| Some(format!("\n  they cannot be compared: {error}")))
        {
            panic!("`{}` is not close to `{}`{failure}", names[0], names[1]);
        }
    }

    /// The lines that say how they differ, each after a line break.
    pub(crate) fn failure<'a>(
        &self,
        got: &Tensor<'a>,
        want: &Tensor<'a>,
    ) -> Result<Option<String>> {
        let tolerance = Tolerance::from_either(self.rtol, self.atol);
        let mut lines = Vec::new();
        if got.shape() == want.shape() {
            let pair = Pair::new(got, want, Rules { tolerance, ..Rules::default() })?;
            let (comparison, marks) = pair.measure(|_| Continue(()))?;
            if judge_alone(&comparison).is_none() {
                return Ok(None);
            }
            lines = describe(
                &pair,
                &comparison,
                &explain(&pair, &comparison, &marks, Effort::Thorough(&[]))?,
            )?;
        } else {
            lines.push(("shapes", format!("got {:?}, reference {:?}", got.shape(), want.shape())));
            lines.extend(rearrangement(got, want).map(|cause| ("likely cause", cause.to_string())));
        }
        let dumps = self.dumps.unwrap_or_else(|| std::env::var_os("TENSOR_TUI_DIR").is_some());
        lines.push(if dumps {
            self.dump_both(got, want).map_or_else(
                |error| ("not dumped", error.to_string()),
                |command| ("to look", command),
            )
        } else {
            ("to look", "set TENSOR_TUI_DIR, and both are dumped there".into())
        });
        Ok(Some(lines.iter().map(|(label, text)| format!("\n  {label:12}  {text}")).collect()))
    }

    /// Returns the command that opens the two.
    fn dump_both(&self, got: &Tensor<'_>, want: &Tensor<'_>) -> std::io::Result<String> {
        let dump = |tag, tensor: &Tensor<'_>| {
            dump_next(tag, tensor)
                .map(|path| format!("'{}'", path.display().to_string().replace('\'', r"'\''")))
        };
        let flags = [("rtol", self.rtol), ("atol", self.atol)].map(|(name, value)| {
            value.map(|value| format!(" --{name} {value:e}")).unwrap_or_default()
        });
        Ok(format!(
            "tensor-tui {} --against {}{}",
            dump("got", got)?,
            dump("want", want)?,
            flags.concat()
        ))
    }
}

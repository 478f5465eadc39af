use std::cmp::Reverse;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

use super::{Effect, Overlay, Prompt, Purpose, State};
use crate::explorer::action::{Action, BINDINGS, Binding, Group};

impl State {
    /// The actions that apply and match `typed`, best first.
    pub fn palette(&self, typed: &str) -> Vec<&'static Binding> {
        let applies = |binding: &&Binding| match binding.group {
            Group::Picker => false,
            Group::Breakpoint => self.live.is_some(),
            _ => binding.action != Action::Palette,
        };
        let mut matcher = Matcher::default();
        let pattern = Pattern::parse(typed, CaseMatching::Ignore, Normalization::Never);
        let mut score =
            |text: &str| pattern.score(Utf32Str::new(text, &mut Vec::new()), &mut matcher);
        let ranked = |binding: &'static Binding| {
            let anywhere = score(&format!("{} {}", binding.name, binding.description))?;
            Some((Reverse((score(binding.name), anywhere)), binding))
        };
        let mut matches: Vec<_> = BINDINGS.iter().filter(applies).filter_map(ranked).collect();
        matches.sort_by_key(|found| found.0);
        matches.into_iter().map(|found| found.1).collect()
    }

    pub(super) fn run_from_palette(&mut self, prompt: &Prompt) -> Result<Option<Effect>, String> {
        let binding =
            *self.palette(prompt.line.value()).get(prompt.recalled).ok_or("nothing matches")?;
        Ok(self.act(binding.action))
    }

    /// For an action that needs an argument.
    pub(super) fn begin_command(&mut self, action: Action) {
        self.open_prompt(Purpose::Command);
        if let Some(Overlay::Prompt(prompt)) = &mut self.overlay {
            prompt.line = format!("{} ", action.name()).into();
        }
    }
}

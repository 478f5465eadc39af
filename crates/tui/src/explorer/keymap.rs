//! Which keys run which action: the table's, less what the settings change.

use super::action::{Action, BINDINGS, Group};
use super::input::Key;

/// Whatever the settings say, there is a way out.
const ALWAYS_QUITS: Key = Key::Ctrl('c');

/// The keys of each action, in the order of [`BINDINGS`].
#[derive(Debug, Clone, PartialEq)]
pub struct Keymap(Vec<Vec<Key>>);

impl Default for Keymap {
    fn default() -> Self {
        Self(BINDINGS.iter().map(|binding| binding.keys().collect()).collect())
    }
}

impl Keymap {
    /// Replaces the action's keys. Returns the actions that lost one of them to it.
    pub fn bind(&mut self, action: Action, mut keys: Vec<Key>) -> Result<Vec<Action>, String> {
        match (action == Action::Quit, keys.contains(&ALWAYS_QUITS)) {
            (true, false) => keys.push(ALWAYS_QUITS),
            (false, true) => return Err(format!("{ALWAYS_QUITS} always quits")),
            _ => {}
        }
        let losers: Vec<_> = keys
            .iter()
            .filter_map(|key| self.within(*key, action.group().scope()))
            .filter(|loser| *loser != action)
            .collect();
        for loser in &losers {
            self.0[*loser as usize].retain(|key| !keys.contains(key));
        }
        self.0[action as usize] = keys;
        Ok(losers)
    }

    /// `special` is a group that applies only now, and wins over the rest.
    pub fn action(&self, key: Key, special: Option<Group>) -> Option<Action> {
        self.within(key, special).or_else(|| self.within(key, None))
    }

    fn within(&self, key: Key, scope: Option<Group>) -> Option<Action> {
        let mut bound = BINDINGS.iter().zip(&self.0);
        bound
            .find(|(binding, keys)| binding.group.scope() == scope && keys.contains(&key))
            .map(|(binding, _)| binding.action)
    }

    /// Separated by spaces.
    pub fn all(&self, action: Action) -> String {
        self.0[action as usize].iter().map(Key::to_string).collect::<Vec<_>>().join(" ")
    }

    /// Its keys, or how to run it if it has none.
    pub fn trigger(&self, action: Action) -> String {
        Some(self.all(action))
            .filter(|keys| !keys.is_empty())
            .unwrap_or_else(|| format!(":{}", action.name()))
    }

    /// The one way to run it that a hint shows.
    pub fn hint(&self, action: Action) -> String {
        self.0[action as usize].first().map_or_else(|| self.trigger(action), Key::to_string)
    }
}

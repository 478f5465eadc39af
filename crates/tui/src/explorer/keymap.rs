//! Which keys run which action: the defaults of the table, as the settings change them.

use super::action::{Action, AppAction, BINDINGS, Group};
use super::input::Key;

/// Whatever the settings say, there is a way out.
const ALWAYS_QUITS: Key = Key::Ctrl('c');

/// A reminder at the bottom of the screen: the keys of some actions, and a word for them.
pub struct Hint {
    pub actions: Vec<Action>,
    pub label: &'static str,
}

impl Hint {
    pub fn new<const N: usize>(actions: [impl Into<Action>; N], label: &'static str) -> Self {
        Self { actions: actions.map(Into::into).into(), label }
    }
}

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
        match (action == AppAction::Quit.into(), keys.contains(&ALWAYS_QUITS)) {
            (true, false) => keys.push(ALWAYS_QUITS),
            (false, true) => return Err(format!("{ALWAYS_QUITS} always quits")),
            _ => {}
        }
        let losers: Vec<_> = keys
            .iter()
            .filter_map(|key| self.within(*key, action.binding().group.scope()))
            .filter(|loser| *loser != action)
            .collect();
        for loser in &losers {
            self.0[row_of(*loser)].retain(|key| !keys.contains(key));
        }
        self.0[row_of(action)] = keys;
        Ok(losers)
    }

    /// `own` is a group that applies only now, and wins over the rest.
    pub fn action(&self, key: Key, own: Option<Group>) -> Option<Action> {
        self.within(key, own).or_else(|| self.within(key, None))
    }

    fn within(&self, key: Key, scope: Option<Group>) -> Option<Action> {
        let mut bound = BINDINGS.iter().zip(&self.0);
        bound
            .find(|(binding, keys)| binding.group.scope() == scope && keys.contains(&key))
            .map(|(binding, _)| binding.action)
    }

    /// All of the action's keys, separated by spaces.
    pub fn all(&self, action: Action) -> String {
        self.0[row_of(action)].iter().map(Key::to_string).collect::<Vec<_>>().join(" ")
    }

    /// Its keys, or how to run it if it has none.
    pub fn trigger(&self, action: Action) -> String {
        let keys = self.all(action);
        if keys.is_empty() { format!(":{}", action.name()) } else { keys }
    }

    /// The one way to run it that a hint shows.
    pub fn hint(&self, action: impl Into<Action>) -> String {
        let action = action.into();
        self.0[row_of(action)].first().map_or_else(|| self.trigger(action), Key::to_string)
    }
}

fn row_of(action: Action) -> usize {
    BINDINGS.iter().take_while(|binding| binding.action != action).count()
}

//! The ways to look at a stop, and the choice among them.

mod borrow;
mod hub;
mod judge;
mod patience;
mod prompt;
mod serve;
mod terminal;
mod viewer;

pub use hub::announce_waiting;
pub use judge::{dismiss_judge, judge};

use crate::pause::Pause;
use crate::protocol::Resume;
use crate::say;
use crate::settings::{Mode, settings};
use crate::unattended::{PASSED, record};
use patience::{give_up, mode};
use terminal::OwnTerminal;

/// False when a stop would be passed anyway, so that its tensors need not be checked.
pub fn may_stop() -> bool {
    match mode() {
        Mode::Attached => hub::socket().is_ok() && hub::viewer().is_some(),
        mode => mode != Mode::Off,
    }
}

/// Shows a stop, and returns when the program is to go on.
pub fn hold(pause: &Pause<'_>) -> Resume {
    let how = match (mode(), hub::viewer()) {
        (Mode::Record, _) => record(pause),
        (_, Some(viewer)) => serve::serve(&viewer, pause),
        (Mode::Off | Mode::Attached | Mode::Monitor, _) => None,
        (Mode::Prompt, _) => prompt::run(pause, OwnTerminal::claim().as_ref().map(|own| &own.tty)),
        (Mode::Wait, _) => wait_for_viewer(pause),
        (Mode::Auto, _) if settings().under_ci => {
            PASSED.say(|| format!("not stopping under CI: {}", pause.summary()));
            None
        }
        (Mode::Auto, _) => match OwnTerminal::claim() {
            Some(terminal) => terminal.show(pause),
            None => wait_for_viewer(pause),
        },
    };
    how.unwrap_or(Resume::Continue)
}

fn wait_for_viewer(pause: &Pause<'_>) -> Option<Resume> {
    let _listed = hub::list_as_paused(pause);
    let viewer = hub::socket().ok().and_then(|socket| {
        // The folder is found unaided only if it is the default one.
        let is_default = std::env::var_os("TENSOR_TUI_SOCKET_DIR").is_none();
        // With no target, `attach` takes every rank.
        let pid = settings().rank.map_or(crate::program::id().to_string(), |_| String::new());
        let target = if is_default { pid } else { socket.display().to_string() };
        say(format!("paused at {}\nTo look, run: tensor-tui attach {target}", pause.summary()));
        hub::wait_for_viewer(settings().timeout)
    });
    viewer.or_else(give_up).and_then(|viewer| serve::serve(&viewer, pause))
}

//! The loop that joins the terminal, the state and the workers.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::colour::Theme;
use super::draw;
use super::query::{Reply, Workers};
use super::reload::{Reload, Reloaded};
use super::state::{Effect, Start, State};
use super::terminal::{Event, Terminal};
use crate::signals;

/// How long a frame waits for quick answers, so that it does not flash placeholders.
const SETTLE: Duration = Duration::from_millis(8);
/// The shortest gap between frames that no key asked for.
const BACKGROUND_FRAME: Duration = Duration::from_millis(25);

pub enum Message {
    Reply(Reply),
    Reloaded(Reloaded),
}

/// How other threads reach the loop.
#[derive(Clone)]
pub struct Mailbox(Sender<Message>);

impl Mailbox {
    pub fn send(&self, message: Message) {
        if self.0.send(message).is_ok() {
            signals::wake();
        }
    }
}

/// Runs the explorer until the user quits.
pub fn run(start: Start, reload: Option<Reload>) -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let mailbox = Mailbox(sender);
    let terminal = Terminal::open().context("the explorer needs a terminal")?;
    let theme = Theme::from_environment(start.colour);
    let state = State::new(start, theme, terminal.size());
    let workers = Workers::start(&mailbox)?;
    let _watching = reload.map(|reload| reload.start(mailbox)).transpose()?;
    Runtime { state, workers, messages, terminal }.run()
}

struct Runtime {
    state: State,
    workers: Workers,
    messages: Receiver<Message>,
    terminal: Terminal,
}

impl Runtime {
    fn run(mut self) -> Result<()> {
        let mut next_frame = Some(Instant::now());
        let mut last_frame = Instant::now();
        loop {
            if next_frame.is_some_and(|due| due <= Instant::now()) {
                self.settle();
                self.terminal.show(draw::frame(&self.state))?;
                self.workers.start_scans()?;
                (next_frame, last_frame) = (None, Instant::now());
            }
            let timeout = next_frame.map(|due| due.saturating_duration_since(Instant::now()));
            let mut events = VecDeque::from(self.terminal.wait(timeout)?);
            while let Some(event) = events.pop_front() {
                next_frame = Some(last_frame);
                match self.handle(event) {
                    None => {}
                    Some(Effect::Quit) => return Ok(()),
                    Some(Effect::Suspend) => events.push_front(self.terminal.suspend()?),
                    Some(Effect::Redraw) => events.push_front(self.terminal.forget_screen()),
                }
                // The next key is meant for where the jump lands.
                if self.state.is_jumping() && !events.is_empty() {
                    self.settle();
                }
            }
            while let Ok(message) = self.messages.try_recv() {
                self.receive(message);
                next_frame.get_or_insert(last_frame + BACKGROUND_FRAME);
            }
        }
    }

    fn handle(&mut self, event: Event) -> Option<Effect> {
        match event {
            Event::Input(input) => return self.state.handle(input),
            Event::Ended => return Some(Effect::Quit),
            Event::Resized(size) => self.state.resize(size),
            Event::Background(is_light) => self.state.theme.light = is_light,
        }
        None
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Reply(reply) => self.state.accept(reply),
            Message::Reloaded(entries) => self.state.reload(entries),
        }
    }

    /// Starts what the state wants, and gives the quick answers a moment to arrive.
    fn settle(&mut self) {
        let deadline = Instant::now() + SETTLE;
        loop {
            self.state.reconcile().into_iter().for_each(|job| self.workers.submit(job));
            let left = deadline.checked_duration_since(Instant::now());
            let left = left.filter(|_| self.state.answers.awaits_quick_answer());
            match left.and_then(|left| self.messages.recv_timeout(left).ok()) {
                Some(message) => self.receive(message),
                None => return,
            }
        }
    }
}

//! The loop that joins the terminal, the app, the workers and a live program.

mod chase;
mod errands;
mod mailbox;
mod reload;
mod workers;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tensor_tui_probe::protocol::{Resume, Stop};

use super::app::App;
use super::document::contents::Item;
use super::effect::Request;
use super::graphics::PixelChoice;
use super::scene::{Scene, Screen, Start};
use super::settings::Settings;
use super::terminal::{Event, Terminal, copy_through_tmux, is_under_tmux};
use crate::colour::Theme;
use crate::live::{Connection, Link, News, OtherRanks, tensors_of};
use crate::text::{warn, with_causes};
use chase::Chase;
use mailbox::{Mailbox, Message};
pub use reload::Reload;
use reload::{ReferenceWatch, repeatedly};
use workers::Workers;

/// How long a frame waits for quick answers, so that it does not flash placeholders.
const SETTLE: Duration = Duration::from_millis(8);
/// How long it waits for a program's next stop before it says that the program is running.
const NEXT_STOP: Duration = Duration::from_millis(80);
/// The shortest gap between frames that no key asked for.
const BACKGROUND_FRAME: Duration = Duration::from_millis(25);

/// Where later tensors come from.
pub enum Source {
    Nowhere,
    Files(Reload),
    /// A program, from stop to stop.
    Program(Link),
    /// The same, with every other rank of its job that is or becomes reachable.
    Job(Link),
    /// One stop of the program whose terminal this is.
    Stop(Link),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Left(Resume),
    ProgramEnded,
}

/// Runs the explorer until the user leaves it. A paused program then goes on.
pub fn run(start: Start, source: Source) -> Result<Ending> {
    let (mailbox, messages) = Mailbox::new();
    let is_one_stop = matches!(source, Source::Stop(_));
    // A mistake in the settings must not cost a program its stop.
    let (settings, mistake) = match Settings::load() {
        Err(error) if is_one_stop => (Settings::default(), Some(with_causes(&error))),
        loaded => (loaded?, None),
    };
    let pixels = if start.colour { settings.pixels } else { PixelChoice::Off };
    let terminal = Terminal::open(is_one_stop, pixels).context("the explorer needs a terminal")?;
    let detected = Theme::from_environment(start.colour);
    let theme =
        Theme { light: settings.is_light.unwrap_or(detected.light), map: settings.map, ..detected };
    let screen = Screen { size: terminal.size(), theme, keys: settings.keys, graphics: None };
    let mut app = App::new(start, screen).map_err(anyhow::Error::msg)?;
    if let Some(mistake) = mistake {
        app.notify(mistake);
    }
    let workers = Workers::start(&mailbox)?;
    let mut runtime = Runtime {
        app,
        workers,
        mailbox: mailbox.clone(),
        messages,
        terminal,
        programs: Vec::new(),
        is_one_stop,
        is_light: settings.is_light,
        ending: None,
        errands: Vec::new(),
        chase: None,
        chase_summary: None,
        reference_watch: ReferenceWatch::default(),
    };
    let _watching = match source {
        Source::Nowhere => None,
        Source::Files(reload) => {
            runtime.reference_watch.given = watched_reference(&runtime.app).map(Into::into);
            Some(reload.start(mailbox)?)
        }
        Source::Program(link) | Source::Stop(link) => runtime.join(link).map(|()| None)?,
        Source::Job(link) => {
            let mut others = OtherRanks::of(&link.program);
            runtime.join(link)?;
            Some(repeatedly(move || {
                others.attach_new().for_each(|link| mailbox.send(Message::Joined(link)))
            })?)
        }
    };
    let ending = runtime.run()?;

    // The program may write to the terminal as soon as it is told to go on.
    let Runtime { mut app, terminal, programs, errands, chase_summary, .. } = runtime;
    drop(terminal);
    chase_summary.iter().for_each(|summary| warn(summary));
    if errands.iter().any(|errand| !errand.is_finished()) {
        warn("finishing the file that is being written; Ctrl-C abandons it");
    }
    wait_for(errands);
    if let Ending::Left(how) = &ending {
        resume_all(&programs, &mut app, how);
    }
    Ok(ending)
}

/// Dropping it, even in a panic, releases the program.
struct Program(Arc<Connection>);

impl Drop for Program {
    fn drop(&mut self) {
        self.0.close();
    }
}

struct Runtime {
    app: App,
    workers: Workers,
    mailbox: Mailbox,
    messages: Receiver<Message>,
    terminal: Terminal,
    /// As the session numbers them.
    programs: Vec<Program>,
    is_one_stop: bool,
    /// From the settings, which overrule the terminal.
    is_light: Option<bool>,
    ending: Option<Ending>,
    errands: Vec<thread::JoinHandle<()>>,
    reference_watch: ReferenceWatch,
    chase: Option<Chase>,
    /// To be said if the program ends before any stop diverges.
    chase_summary: Option<String>,
}

impl Runtime {
    fn run(&mut self) -> Result<Ending> {
        let mut next_frame = Some(Instant::now());
        let mut last_frame = Instant::now();
        let mut last_step = Instant::now();
        self.await_stop();
        loop {
            let mut next_step =
                self.app.scene().navigation.playing.map(|playing| last_step + playing.interval);
            if next_step.is_some_and(|due| due <= Instant::now()) {
                self.app.play_on();
                last_step = Instant::now();
                next_step =
                    self.app.scene().navigation.playing.map(|playing| last_step + playing.interval);
                next_frame = Some(last_step);
            }
            if next_frame.is_some_and(|due| due <= Instant::now()) {
                self.settle();
                self.terminal.show(self.app.draw())?;
                self.workers.start_scans()?;
                next_frame = None;
                last_frame = Instant::now();
            }
            if let Some(ending) = self.ending.take() {
                return Ok(ending);
            }
            let timeout = next_frame
                .into_iter()
                .chain(next_step)
                .min()
                .map(|due| due.saturating_duration_since(Instant::now()));
            let mut events = VecDeque::from(self.terminal.wait(timeout)?);
            while let Some(event) = events.pop_front() {
                next_frame = Some(last_frame);
                if let Some(request) = self.handle(event)
                    && let Some(event) = self.carry_out(request)?
                {
                    events.push_front(event);
                }
                if let Some(ending) = self.ending.take() {
                    return Ok(ending);
                }
                // The next key is meant for where the jump lands.
                if self.app.scene().navigation.is_jumping() && !events.is_empty() {
                    self.settle();
                }
            }
            while let Ok(message) = self.messages.try_recv() {
                self.receive(message);
                next_frame.get_or_insert(last_frame + BACKGROUND_FRAME);
            }
        }
    }

    fn join(&mut self, link: Link) -> std::io::Result<()> {
        let mailbox = self.mailbox.clone();
        let number = self.programs.len();
        let program = link.program.clone();
        self.programs.push(Program(Connection::start(link, move |news| {
            mailbox.send(Message::News(number, news))
        })?));
        self.app.update(|scene| scene.attach(program));
        Ok(())
    }

    fn handle(&mut self, event: Event) -> Option<Request> {
        match event {
            Event::Input(input) => return self.app.handle(input),
            Event::Ended => return Some(Request::Quit),
            Event::Resized(size) => self.app.update(|scene| scene.screen.size = size),
            Event::Answered => {
                let graphics = self.terminal.graphics();
                if graphics != self.app.scene().screen.graphics {
                    self.app.update(|scene| scene.screen.set_graphics(graphics));
                }
            }
            Event::Ready => {}
            Event::Background(is_light) => {
                let is_light = self.is_light.unwrap_or(is_light);
                self.app.update(|scene| scene.screen.theme.light = is_light);
            }
        }
        None
    }

    /// Returns an event that the terminal has to report as a result.
    fn carry_out(&mut self, request: Request) -> Result<Option<Event>> {
        match request {
            Request::Suspend => return Ok(Some(self.terminal.suspend()?)),
            Request::Redraw => return Ok(Some(self.terminal.forget_screen())),
            Request::Quit => self.ending = Some(Ending::Left(Resume::Continue)),
            Request::Resume(how) if self.is_one_stop => self.ending = Some(Ending::Left(how)),
            Request::Resume(Resume::UntilDivergence { against }) => {
                // The reference is on this machine, which the program need not be.
                self.chase = Some(Chase::start(against, self.mailbox.clone())?);
                return self.carry_out(Request::Resume(Resume::Continue));
            }
            Request::Resume(how) => {
                // They may be reading this stop.
                wait_for(self.errands.drain(..));
                resume_all(&self.programs, &mut self.app, &how);
                self.await_stop();
            }
            Request::Dump { buffer, tag } => {
                let session = &self.app.scene().session;
                let Some(stop) = session.paused_at().map(|stop| stop.id) else { return Ok(None) };
                let connection = self.programs[session.shown()].0.clone();
                let dump = move || errands::dump(&connection, stop, buffer, tag);
                self.in_background("dumping…", dump)?;
            }
            Request::Copy(text) => self.receive(Message::Copy(text)),
            Request::CopyValues(tensor) => {
                self.in_background("copying…", move || errands::copy_values(&tensor))?;
            }
            Request::Snapshot(entries, path) => {
                let snapshot = move || errands::snapshot(&entries, &path);
                self.in_background("copying this stop…", snapshot)?;
            }
            Request::Write(request) => {
                self.in_background("writing…", move || errands::write(&request))?;
            }
        }
        Ok(None)
    }

    /// Shows `meanwhile`, and then what `work` returns.
    fn in_background(
        &mut self,
        meanwhile: &str,
        work: impl FnOnce() -> Message + Send + 'static,
    ) -> Result<()> {
        self.app.notify(meanwhile);
        let mailbox = self.mailbox.clone();
        self.errands.push(thread::Builder::new().spawn(move || mailbox.send(work()))?);
        Ok(())
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Reply(reply) => self.app.update(|scene| scene.answers.accept(reply)),
            Message::Reloaded(contents) => self.app.update(|scene| scene.reload(*contents)),
            Message::ReferenceChanged => {
                self.app.update(|scene| scene.comparing.reload(&scene.session));
            }
            Message::Snapshot => self.app.update(Scene::open_snapshot),
            Message::Exists(path) => self.app.ask_to_overwrite(&path),
            Message::Notice(notice) => self.app.notify(notice),
            Message::Copy(text) => {
                if let Err(error) = self.copy(text) {
                    self.app.notify(error);
                }
            }
            Message::Joined(link) => {
                if let Err(error) = self.join(link) {
                    self.app.notify(error);
                }
            }
            Message::News(number, News::Stopped(stop)) => match &self.chase {
                Some(chase) => chase.take(number, stop, self.programs[number].0.clone()),
                None => self.show_stop(number, *stop),
            },
            Message::Caught(number, stop) => {
                self.chase = None;
                self.chase_summary = None;
                self.show_stop(number, *stop);
            }
            Message::Passed(summary) => {
                self.app.notify(&summary);
                self.chase_summary = Some(summary);
            }
            Message::News(number, News::Waiting(count)) => {
                self.app.update(|scene| scene.session.set_waiting_threads(number, count));
            }
            Message::News(number, News::Ended) => {
                self.app.update(|scene| scene.peer_ended(number));
                if self.app.scene().session.have_all_ended() {
                    self.ending = Some(Ending::ProgramEnded);
                }
            }
        }
    }

    fn show_stop(&mut self, number: usize, stop: Stop) {
        let tensors = tensors_of(&stop, &self.programs[number].0).into_iter();
        let items = tensors.map(|(entry, flags)| Item::flagged(entry, flags)).collect();
        self.app.update(|scene| scene.peer_stopped(number, stop, items));
    }

    /// No terminal says whether it did copy, so neither does the notice.
    fn copy(&mut self, text: String) -> Result<()> {
        let shown = text.trim_end().replace('\n', " / ");
        self.terminal.copy(&text)?;
        if is_under_tmux() {
            let copy = move || Message::Notice(format!("{}: {shown}", copy_through_tmux(&text)));
            return self.in_background("copying…", copy);
        }
        self.app.notify(format!("copied, if the terminal allows it: {shown}"));
        Ok(())
    }

    fn await_stop(&mut self) {
        self.receive_while(NEXT_STOP, |scene| scene.session.is_running());
    }

    /// Starts what the app wants, and gives the quick answers a moment to arrive.
    fn settle(&mut self) {
        self.receive_while(SETTLE, |scene| scene.answers.awaits_quick_answer());
    }

    fn receive_while(&mut self, at_most: Duration, is_waiting: fn(&Scene) -> bool) {
        let deadline = Instant::now() + at_most;
        loop {
            let reference = watched_reference(&self.app);
            if let Err(error) = self.reference_watch.follow(reference, &self.mailbox) {
                self.app.notify(format!("the reference will not reload: {error}"));
            }
            for job in self.app.reconcile() {
                self.workers.submit(job);
            }
            if !is_waiting(self.app.scene()) || self.ending.is_some() {
                return;
            }
            let left = deadline.checked_duration_since(Instant::now());
            match left.and_then(|left| self.messages.recv_timeout(left).ok()) {
                Some(message) => self.receive(message),
                None => return,
            }
        }
    }
}

fn watched_reference(app: &App) -> Option<&Path> {
    app.scene().comparing.watched_path(&app.scene().session)
}

fn wait_for(errands: impl IntoIterator<Item = thread::JoinHandle<()>>) {
    for errand in errands {
        // One that panicked has nothing more to say.
        let _ = errand.join();
    }
}

fn resume_all(programs: &[Program], app: &mut App, how: &Resume) {
    let paused = app.scene().session.paused_peers();
    let saved_view = app.update(Scene::depart);
    for (number, stop) in paused {
        programs[number].0.resume(stop, how.clone(), saved_view.clone());
    }
}

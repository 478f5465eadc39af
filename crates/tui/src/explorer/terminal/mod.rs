//! The terminal, borrowed for as long as the explorer runs.

mod abilities;
mod canvas;
mod clipboard;
mod event;
mod guard;
mod keys;
mod mode;
mod pace;
mod sequences;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use crossterm::ExecutableCommand;
use crossterm::clipboard::CopyToClipboard;
use ratatui::layout::Size;
use tensor_tui_probe::protocol::wait;

use super::graphics::{Frame, Graphics, PixelChoice};
use crate::signals::{self, Caught};
use canvas::Canvas;
pub use clipboard::{copy_through_tmux, is_under_tmux};
pub use event::Event;
use keys::Decoder;
use mode::FullScreen;
use pace::Pace;

/// How often an explorer at a stop looks whether its job still has the terminal. No signal says so
/// when only the paused program is suspended.
const FOREGROUND_LOOK: Duration = Duration::from_millis(100);
const BACKGROUND_QUESTION: &[u8] = b"\x1b]11;?\x1b\\";

/// Dropping it restores the terminal, the signal handlers and the panic hook.
pub struct Terminal {
    input: File,
    output: File,
    decoder: Decoder,
    canvas: Canvas,
    pace: Pace,
    pixel_choice: PixelChoice,
    /// Whether the last frame's pixels are not all sent.
    has_pixels_waiting: bool,
    /// `None` while the job is in the background.
    screen: Option<FullScreen>,
    /// It is a paused program's terminal, and that program may be killed or suspended at any time.
    is_borrowed: bool,
    signals: Option<Caught>,
    fatal_signal: Option<i32>,
}

impl Terminal {
    pub fn open(is_borrowed: bool, pixel_choice: PixelChoice) -> io::Result<Self> {
        let (input, output) = if io::stdin().is_terminal() && io::stdout().is_terminal() {
            let own = |stream: &dyn AsFd| stream.as_fd().try_clone_to_owned().map(File::from);
            (own(&io::stdin())?, own(&io::stdout())?)
        } else {
            let tty = File::options().read(true).write(true).open("/dev/tty")?;
            (tty.try_clone()?, tty)
        };
        let handled =
            [&signals::FATAL[..], &[libc::SIGWINCH, libc::SIGTSTP, libc::SIGCONT]].concat();
        let signals = Some(Caught::new(&handled)?);
        let screen = Some(FullScreen::enter(&output, is_borrowed)?);
        let mut terminal = Self {
            input,
            output,
            decoder: Decoder::default(),
            canvas: Canvas::default(),
            pace: Pace::default(),
            pixel_choice,
            has_pixels_waiting: false,
            screen,
            is_borrowed,
            signals,
            fatal_signal: None,
        };
        terminal.ask_about_itself()?;
        Ok(terminal)
    }

    fn ask_about_itself(&mut self) -> io::Result<()> {
        let about_pixels =
            if self.pixel_choice == PixelChoice::Off { b"" } else { abilities::QUESTIONS };
        self.pace.asked(0, Instant::now());
        self.output.write_all(&[BACKGROUND_QUESTION, about_pixels, pace::QUESTION].concat())
    }

    /// `None` if it has no real pixels, or has not yet said so.
    pub fn graphics(&self) -> Option<Graphics> {
        let size = rustix::termios::tcgetwinsize(&self.output).ok()?;
        let cell = [(size.ws_ypixel, size.ws_row), (size.ws_xpixel, size.ws_col)]
            .map(|(pixels, cells)| usize::from(pixels.checked_div(cells).unwrap_or(0)));
        self.decoder.abilities.graphics(self.pixel_choice, cell, is_under_tmux())
    }

    pub fn size(&self) -> Size {
        match rustix::termios::tcgetwinsize(&self.output) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
                Size::new(size.ws_col.min(1000), size.ws_row.min(500))
            }
            _ => Size::new(80, 24),
        }
    }

    /// Sends what differs from the last frame, in one write.
    pub fn show(&mut self, frame: Frame) -> io::Result<()> {
        self.has_pixels_waiting = false;
        if self.screen.is_none() || self.has_lost_terminal() {
            return Ok(());
        }
        let mut update = self.canvas.update(frame, self.pace.allowance(Instant::now()))?;
        self.has_pixels_waiting = update.is_partial;
        if update.pixel_bytes > 0 {
            update.bytes.extend(pace::QUESTION);
            self.pace.asked(update.pixel_bytes, Instant::now());
        }
        self.output.write_all(&update.bytes)
    }

    /// Asks the terminal to set the clipboard, which also works over ssh.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        self.output.execute(CopyToClipboard::to_clipboard_from(text)).map(drop)
    }

    pub fn forget_screen(&mut self) -> Event {
        self.canvas = Canvas::default();
        Event::Resized(self.size())
    }

    /// Blocks until there is input, a signal or a [`signals::wake`], or until `timeout`.
    pub fn wait(&mut self, timeout: Option<Duration>) -> io::Result<Vec<Event>> {
        let now = Instant::now();
        let until_ready = self
            .has_pixels_waiting
            .then(|| self.pace.closed_until(now).map_or(Duration::ZERO, |due| due - now));
        let look = self.is_borrowed.then_some(FOREGROUND_LOOK);
        let timeout =
            [timeout, self.decoder.patience(), look, until_ready].into_iter().flatten().min();
        let mut events = self.read_events(timeout)?;
        if self.has_pixels_waiting && self.pace.closed_until(Instant::now()).is_none() {
            events.push(Event::Ready);
        }
        for signal in self.signals.as_ref().map(Caught::take).unwrap_or_default() {
            events.push(match signal {
                libc::SIGWINCH => self.resize()?,
                libc::SIGCONT => self.retake()?,
                libc::SIGTSTP => self.suspend()?,
                _ => {
                    self.fatal_signal = Some(signal);
                    Event::Ended
                }
            });
        }
        if self.has_lost_terminal() {
            self.leave_screen();
        } else if self.screen.is_none() || mode::was_left_by_a_panic() {
            events.push(self.retake()?);
        }
        Ok(events)
    }

    /// A new size may come from a new font, whose characters have other sizes in pixels.
    fn resize(&mut self) -> io::Result<Event> {
        if self.graphics().is_some() && self.screen.is_some() && !self.has_lost_terminal() {
            self.ask_about_itself()?;
        }
        Ok(self.forget_screen())
    }

    fn read_events(&mut self, timeout: Option<Duration>) -> io::Result<Vec<Event>> {
        let events = self.read_input(timeout)?;
        for event in &events {
            match event {
                Event::Answered => self.pace.answered(Instant::now()),
                Event::Input(_) => self.pace.note_input(Instant::now()),
                _ => {}
            }
        }
        Ok(events)
    }

    /// An answer that came after we left would be typed into the shell.
    fn await_answers(&mut self) {
        while let Some(due) = self.pace.answer_due(Instant::now()) {
            if let Some(signals) = &self.signals {
                drop(signals.take());
            }
            match self.read_events(Some(due.saturating_duration_since(Instant::now()))) {
                Ok(events) if !matches!(events[..], [Event::Ended]) => {}
                _ => break,
            }
        }
    }

    fn leave_screen(&mut self) {
        let was_shown = self.screen.take().is_some();
        // The shell has written its prompt on the screen that just went away, and would look hung.
        if was_shown && self.has_lost_terminal() {
            let words = b"tensor-tui: the program was suspended or ended. Enter brings the prompt back.\r\n";
            signals::even_in_background(|| drop(self.output.write_all(words)));
        }
    }

    fn has_lost_terminal(&self) -> bool {
        self.is_borrowed && !mode::is_in_foreground(&self.output)
    }

    fn read_input(&mut self, timeout: Option<Duration>) -> io::Result<Vec<Event>> {
        let mut watched = Vec::from_iter(self.signals.as_ref().map(Caught::as_fd));
        let has_screen = self.screen.is_some();
        watched.extend(has_screen.then(|| self.input.as_fd()));
        let has_input = match wait::readable(&watched, timeout) {
            Ok(ready) => has_screen && ready.last() == Some(&true),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => false,
            Err(error) => return Err(error),
        };
        if !has_input || self.has_lost_terminal() {
            return Ok(self.decoder.idle());
        }
        let mut bytes = [0; 4096];
        Ok(match self.input.read(&mut bytes) {
            Ok(len @ 1..) => self.decoder.feed(&bytes[..len]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Vec::new(),
            _ => vec![Event::Ended],
        })
    }

    pub fn suspend(&mut self) -> io::Result<Event> {
        self.await_answers();
        self.leave_screen();
        if let Some(signals) = &self.signals {
            signals.send_to_job(libc::SIGTSTP);
        }
        self.retake()
    }

    fn retake(&mut self) -> io::Result<Event> {
        self.screen = None;
        if !self.has_lost_terminal() {
            self.screen = Some(FullScreen::enter(&self.output, self.is_borrowed)?);
        }
        Ok(self.forget_screen())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.await_answers();
        self.leave_screen();
        if let Some((signals, signal)) = self.signals.take().zip(self.fatal_signal) {
            signals.pass_on(signal);
        }
    }
}

//! A program on a pseudo-terminal, with an emulated screen. The benchmark uses this too.

use std::ffi::OsStr;
use std::io::Write;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

pub const PATIENCE: Duration = Duration::from_secs(20);

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    settings_before: String,
}

pub fn command(program: impl AsRef<OsStr>, args: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    command.args(args);
    command.env("TERM", "xterm-256color");
    // Away from the settings of whoever runs the tests.
    command.env("XDG_CONFIG_HOME", env!("CARGO_MANIFEST_DIR"));
    ["NO_COLOR", "CI", "TMUX", "TENSOR_TUI_RUN", "JPY_PARENT_PID"]
        .into_iter()
        .for_each(|name| command.env_remove(name));
    command
}

fn side(len: u16) -> std::num::NonZero<u16> {
    len.try_into().unwrap()
}

impl Pty {
    pub fn start(command: CommandBuilder) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize { rows: 30, cols: 110, ..PtySize::default() })
            .unwrap();
        let settings_before = format!("{:?}", pair.master.get_termios());
        let child = pair.slave.spawn_command(command).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(len @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..len].to_vec());
            }
        });
        let (keyboard, emulator) =
            (pair.master.take_writer().unwrap(), vt100::Parser::new(side(30), side(110), 0));
        Self { master: pair.master, keyboard, child, output, emulator, settings_before }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Says what kitty says of itself, so that heatmaps come in real pixels.
    pub fn claim_pixels(&mut self) -> &mut Self {
        self.press("\x1bP>|kitty(0.41.1)\x1b\\\x1b[6;18;9t\x1b[?62c")
    }

    /// Waits for the character in whose place kitty shows an image.
    pub fn shows_pixels(&mut self) -> &mut Self {
        self.shows("\u{10EEEE}")
    }

    pub fn resize(&mut self, rows: u16, cols: u16) -> &mut Self {
        self.emulator.screen_mut().set_size(side(rows), side(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
        self
    }

    pub fn text(&self) -> String {
        self.emulator.screen().contents()
    }

    /// False once the program has closed the terminal.
    #[track_caller]
    fn read(&mut self, deadline: Instant, wanted: &str) -> bool {
        match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(bytes) => {
                self.emulator.process(&bytes);
                // Every terminal answers a request for its attributes.
                if bytes.windows(3).any(|three| three == b"\x1b[c") {
                    self.press("\x1b[?62c");
                }
                true
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => false,
            Err(_) => panic!("waited in vain for {wanted:?} on:\n{}", self.text()),
        }
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !self.text().contains(text) {
            assert!(self.read(deadline, text), "ended without {text:?} on:\n{}", self.text());
        }
        self
    }

    /// For what another process does to the terminal, which need not print anything.
    #[track_caller]
    pub fn becomes_restored(&mut self) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !self.is_restored() {
            assert!(Instant::now() < deadline, "the terminal stays borrowed:\n{}", self.text());
            if let Ok(bytes) = self.output.recv_timeout(Duration::from_millis(5)) {
                self.emulator.process(&bytes);
            }
        }
        self
    }

    pub fn next_output(&mut self) {
        assert!(self.read(Instant::now() + PATIENCE, "any output"));
    }

    #[track_caller]
    pub fn ends(&mut self) -> ExitStatus {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline, "the end") {}
        self.child.wait().unwrap()
    }

    pub fn is_restored(&self) -> bool {
        let screen = self.emulator.screen();
        !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
            && format!("{:?}", self.master.get_termios()) == self.settings_before
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

//! One connection, from the program's side.

use std::io::{BufReader, ErrorKind};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::lock;
use crate::protocol::sockets::Quiet;
use crate::protocol::{self, FromProgram, FromViewer, Hello, Program, VERSION};

/// A peer that neither speaks nor listens for this long is dropped.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Viewer {
    stream: UnixStream,
    /// Held while a message is written, so that two cannot mix.
    writing: Mutex<()>,
    connected: AtomicBool,
    /// The paused thread's inbox, while there is one.
    inbox: Mutex<Option<SyncSender<FromViewer>>>,
}

/// The reading half of a connection.
pub struct Messages {
    viewer: Arc<Viewer>,
    input: BufReader<UnixStream>,
}

impl Viewer {
    /// Says hello. `None` if the peer only wanted that, or cannot be understood.
    pub fn greet(stream: UnixStream, program: Program) -> Option<(Arc<Self>, Messages)> {
        stream
            .set_read_timeout(Some(PATIENCE))
            .and(stream.set_write_timeout(Some(PATIENCE)))
            .ok()?;
        let mut input = BufReader::new(stream.try_clone().ok()?);
        let (writing, inbox) = Default::default();
        let viewer = Arc::new(Self { stream, writing, connected: AtomicBool::new(true), inbox });
        viewer.send(&FromProgram::Hello(Hello { versions: vec![VERSION], program }), &[]);
        let reason = match protocol::receive(&mut input) {
            Ok((FromViewer::Attach { version: VERSION }, _)) => {
                viewer.stream.set_read_timeout(None).ok()?;
                return Some((viewer.clone(), Messages { viewer, input }));
            }
            Ok((FromViewer::Attach { version }, _)) => {
                format!("it speaks protocol version {VERSION}, and this viewer version {version}")
            }
            _ => "the first message must be `attach`".into(),
        };
        viewer.send(&FromProgram::Refused { reason }, &[]);
        None
    }

    pub fn is_connected(&self) -> bool {
        self.connected.load(SeqCst)
    }

    pub fn send(&self, message: &FromProgram, payload: &[u8]) {
        let _writing = lock(&self.writing);
        match protocol::send(Quiet(&self.stream), message, payload).map_err(|error| error.kind()) {
            // A viewer that has closed may have said how to go on. The reading half finds its end.
            Ok(()) | Err(ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {}
            Err(_) => self.disconnect(),
        }
    }

    /// Messages arrive here from now on. It closes when the viewer is gone.
    pub fn open_inbox(&self) -> Receiver<FromViewer> {
        let (sender, inbox) = mpsc::sync_channel(16);
        let mut slot = lock(&self.inbox);
        *slot = self.is_connected().then_some(sender);
        inbox
    }

    pub fn disconnect(&self) {
        self.connected.store(false, SeqCst);
        let _ = self.stream.shutdown(Shutdown::Both);
        lock(&self.inbox).take();
    }
}

impl Messages {
    /// Passes messages to the paused thread until the viewer leaves or sends nonsense.
    pub fn forward(mut self) {
        while let Ok((message, _)) = protocol::receive::<FromViewer>(&mut self.input) {
            // Between stops nobody is listening, and the viewer expects no answer.
            let inbox = lock(&self.viewer.inbox).clone();
            if let Some(inbox) = inbox {
                let _ = inbox.send(message);
            }
        }
        self.viewer.disconnect();
    }
}

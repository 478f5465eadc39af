//! Where programs listen, and who may talk to them.
#![allow(unsafe_code)]

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::{Pid, geteuid, test_kill_process};

use crate::per_process::PerProcess;

/// The socket to remove at exit.
static OWN_SOCKET: PerProcess<Mutex<Option<PathBuf>>> = PerProcess::fresh();

/// A folder that only this user can enter.
///
/// The default is under `/tmp` itself, because `TMPDIR` and `XDG_RUNTIME_DIR` often differ between
/// a job and a login. A chosen folder that others can enter is left alone, and gets one inside it.
pub fn folder() -> io::Result<PathBuf> {
    let is_private = |path: &Path| {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let found = path.symlink_metadata()?;
        io::Result::Ok(
            found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0,
        )
    };
    let chosen = env::var_os("TENSOR_TUI_SOCKET_DIR").filter(|path| !path.is_empty());
    let outer = std::path::absolute(chosen.unwrap_or_else(|| "/tmp".into()))?;
    let inner = outer.join(format!("tensor-tui-{}", geteuid().as_raw()));
    let explain = |cause: &dyn std::fmt::Display| {
        io::Error::other(format!(
            "{}: {cause}; point TENSOR_TUI_SOCKET_DIR at a folder of your own",
            inner.display()
        ))
    };
    for path in [outer, inner.clone()] {
        if is_private(&path).map_err(|error| explain(&error))? {
            return Ok(path);
        }
    }
    Err(explain(&"other users can enter or own this folder"))
}

/// Where a viewer keeps the tensors of an earlier stop, to compare later ones with.
pub fn snapshot_path(pid: u32) -> io::Result<PathBuf> {
    Ok(folder()?.join(format!("snapshot-{pid}.npz")))
}

/// Connects to every program in `folder`, and removes the sockets of those that have ended.
pub fn connect_to_all(folder: &Path) -> io::Result<Vec<(PathBuf, UnixStream)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|end| end == "sock") && entry.file_type()?.is_socket() {
            match connect(&path) {
                Ok(stream) => found.push((path, stream)),
                Err(error) if has_ended(&path, &error, cfg!(target_os = "linux")) => {
                    drop(fs::remove_file(path))
                }
                Err(_) => {}
            }
        }
    }
    Ok(found)
}

/// On Linux a refusal proves it, and is the only test that works across containers. macOS also refuses
/// when a live program's backlog is full, so there the process that names the socket must be gone too.
fn has_ended(socket: &Path, failure: &io::Error, is_linux: bool) -> bool {
    let pid = || Pid::from_raw(socket.file_stem()?.to_str()?.split('-').next()?.parse().ok()?);
    let is_alive = || pid().is_some_and(|pid| test_kill_process(pid).is_ok());
    failure.kind() == io::ErrorKind::ConnectionRefused && (is_linux || !is_alive())
}

/// On Linux a plain `connect` would wait for as long as a suspended program's backlog is full.
fn connect_without_waiting(path: &Path) -> io::Result<UnixStream> {
    if cfg!(not(target_os = "linux")) {
        return UnixStream::connect(path);
    }
    let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
    let stream = UnixStream::from(socket);
    stream.set_nonblocking(true)?;
    rustix::net::connect(&stream, &SocketAddrUnix::new(path)?)?;
    stream.set_nonblocking(false).map(|()| stream)
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let stream = by_short_path(path, connect_without_waiting)?;
    let foreign = || io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user");
    is_own_user(&stream).then_some(stream).ok_or_else(foreign)
}

/// Listens on a new socket, which is removed when the process exits.
pub(crate) fn listen() -> io::Result<(PathBuf, UnixListener)> {
    let folder = folder()?;
    let pid = crate::program::id();
    connect_to_all(&folder)?;
    // It gets its public name only once it listens, or it could be taken for stale.
    let unnamed = folder.join(format!("{pid}.new"));
    let _ = fs::remove_file(&unnamed);
    let listener = by_short_path(&unnamed, |path| UnixListener::bind(path))?;
    let names =
        (1..100).map(|copy| if copy == 1 { pid.to_string() } else { format!("{pid}-{copy}") });
    let mut paths = names.map(|name| folder.join(name + ".sock"));
    let path = paths.find(|path| fs::hard_link(&unnamed, path).is_ok());
    fs::remove_file(&unnamed)?;
    let path = path
        .ok_or_else(|| io::Error::other(format!("cannot make a socket in {}", folder.display())))?;

    *OWN_SOCKET.lock() = Some(path.clone());
    crate::at_exit::run(remove_own_socket);
    Ok((path, listener))
}

extern "C" fn remove_own_socket() {
    if let Some(path) = OWN_SOCKET.get().try_lock().ok().and_then(|mut own| own.take()) {
        let _ = fs::remove_file(path);
    }
}

/// A socket's address holds about 100 bytes. On Linux a longer one is reached through its folder.
fn by_short_path<T>(path: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if cfg!(target_os = "linux") && path.as_os_str().len() > 100 => {
            let folder = File::open(folder)?;
            open(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        _ => open(path),
    }
}

#[cfg(target_os = "linux")]
pub(crate) fn is_own_user(stream: &UnixStream) -> bool {
    rustix::net::sockopt::socket_peercred(stream).is_ok_and(|peer| peer.uid == geteuid())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_own_user(stream: &UnixStream) -> bool {
    let mut uid = 0;
    let mut gid = 0;
    // SAFETY: the descriptor is open, and both pointers are to live values.
    unsafe {
        libc::getpeereid(stream.as_raw_fd(), &mut uid, &mut gid) == 0 && uid == geteuid().as_raw()
    }
}

/// Writes without `SIGPIPE`, which would end a program that has not ignored it.
pub struct Quiet<'a>(pub &'a UnixStream);

impl Write for Quiet<'_> {
    #[cfg(target_os = "linux")]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::net::send(self.0, bytes, rustix::net::SendFlags::NOSIGNAL)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::process;

    use super::*;

    #[test]
    fn on_macos_a_refusal_does_not_prove_that_a_program_has_ended() {
        let refused = io::ErrorKind::ConnectionRefused.into();
        let [alive, gone] =
            [process::id(), i32::MAX as u32].map(|pid| PathBuf::from(format!("/tmp/{pid}-2.sock")));
        assert!(!has_ended(&alive, &refused, false) && has_ended(&gone, &refused, false));
        assert!(has_ended(&alive, &refused, true));
    }

    #[test]
    fn a_program_whose_backlog_is_full_is_neither_waited_for_nor_taken_for_ended() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("{}.sock", process::id()));
        let listener = UnixListener::bind(&path).unwrap();
        rustix::net::listen(&listener, 1).unwrap();
        let queued: Vec<_> = (0..9).map_while(|_| connect(&path).ok()).collect();
        assert!((1..9).contains(&queued.len()));
        assert!(connect_to_all(folder.path()).unwrap().is_empty() && path.exists());
    }
}

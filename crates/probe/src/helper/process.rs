//! Living beside a program without being in its way, and ending with it.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::{Pid, test_kill_process};

use crate::protocol::wait;

/// A child that the program made without `fork` may keep its socket open after it has ended.
const LOOK_AT_PROGRAM_EVERY: Duration = Duration::from_millis(500);

/// Returns the program's socket. Call it before this process opens anything of its own.
pub(super) fn settle_in() -> io::Result<UnixStream> {
    close_inherited()?;
    outlast_signals_to_the_job();
    let control = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
    Ok(control.into())
}

/// A pipe or a lock that the program closes must not stay open here.
fn close_inherited() -> io::Result<()> {
    let names = std::fs::read_dir("/dev/fd")?.flatten().map(|entry| entry.file_name());
    let open: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: nothing in this process owns it: it is inherited, or was the listing's and is closed.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

/// The program may handle Ctrl-C and go on. If it does not, this process ends as it does.
fn outlast_signals_to_the_job() {
    extern "C" fn ignore(_: libc::c_int) {}
    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
        // SAFETY: the handler does nothing. Unlike `SIG_IGN`, it is not passed on to the explorer.
        unsafe { libc::signal(signal, ignore as *const () as libc::sighandler_t) };
    }
}

/// `None` once the program has ended.
pub(super) fn next_call(control: &UnixStream, pid: u32) -> io::Result<Option<UnixStream>> {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
    loop {
        match wait::readable(&[control.as_fd()], Some(LOOK_AT_PROGRAM_EVERY)) {
            Ok(ready) if ready[0] => break,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ if test_kill_process(pid) == Err(Errno::SRCH) => return Ok(None),
            _ => {}
        }
    }
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut messages = RecvAncillaryBuffer::new(&mut room);
    recvmsg(control, &mut [IoSliceMut::new(&mut [0])], &mut messages, RecvFlags::empty())?;
    let received = messages.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let Some(call) = received else { return Ok(None) };
    fcntl_setfd(&call, FdFlags::CLOEXEC)?;
    Ok(Some(call.into()))
}

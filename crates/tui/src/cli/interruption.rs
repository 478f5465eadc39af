//! Holding off a signal that ends the process, until a partial file has been removed.

pub use platform::Interruption;

#[cfg(unix)]
mod platform {
    use std::ffi::c_int;
    use std::io;
    use std::ops::ControlFlow;
    use std::sync::{Arc, OnceLock};

    use tensor_tui_core::internal::task::{overseen, overseer};

    use crate::signals::{self, Caught};

    #[derive(Clone)]
    pub struct Interruption(Arc<(Caught, OnceLock<c_int>)>);

    impl Interruption {
        pub fn hold_off() -> io::Result<Self> {
            Ok(Self(Arc::new((Caught::new(&signals::FATAL)?, OnceLock::new()))))
        }

        pub fn has_come(&self) -> bool {
            let (caught, signal) = &*self.0;
            if let Some(new) = caught.take().pop() {
                signal.get_or_init(|| new);
            }
            signal.get().is_some()
        }

        /// Runs `work`, in which the signal also ends a long read of an expression.
        pub fn cancelling<T>(&self, work: impl FnOnce() -> T) -> T {
            let interruption = self.clone();
            let outer = overseer();
            let watch = move |share| match &outer {
                _ if interruption.has_come() => ControlFlow::Break(()),
                Some(outer) => outer(share),
                None => ControlFlow::Continue(()),
            };
            overseen(Some(Arc::new(watch)), work)
        }

        pub fn let_through(self) {
            // This notes a signal that has come since the last look.
            self.has_come();
            if let Some((caught, signal)) = Arc::into_inner(self.0)
                && let Some(signal) = signal.into_inner()
            {
                caught.pass_on(signal);
            }
        }
    }
}

#[cfg(not(unix))]
mod platform {
    pub struct Interruption;

    impl Interruption {
        pub fn hold_off() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn has_come(&self) -> bool {
            false
        }

        pub fn cancelling<T>(&self, work: impl FnOnce() -> T) -> T {
            work()
        }

        pub fn let_through(self) {}
    }
}

//! Holding off a signal that ends the process, until a partial file has been removed.

pub use platform::Interruption;

#[cfg(unix)]
mod platform {
    use std::ffi::c_int;
    use std::io;

    use crate::signals::{self, Caught};

    pub struct Interruption {
        caught: Caught,
        signal: Option<c_int>,
    }

    impl Interruption {
        pub fn hold_off() -> io::Result<Self> {
            Ok(Self { caught: Caught::new(&signals::FATAL)?, signal: None })
        }

        pub fn has_come(&mut self) -> bool {
            self.signal = self.signal.or(self.caught.take().pop());
            self.signal.is_some()
        }

        pub fn let_through(self) {
            if let Some(signal) = self.signal {
                self.caught.pass_on(signal);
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

        pub fn has_come(&mut self) -> bool {
            false
        }

        pub fn let_through(self) {}
    }
}

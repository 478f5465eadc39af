use ratatui::layout::Size;

use crate::explorer::input::Input;

pub enum Event {
    Input(Input),
    /// The screen was resized or lost, and must be drawn afresh.
    Resized(Size),
    /// Whether the background is light.
    Background(bool),
    /// The terminal has answered all that came before a question. It may have told of its pixels.
    Answered,
    /// The pixels that had to wait may be sent now.
    Ready,
    /// The terminal hung up, or a signal asked the process to end.
    Ended,
}

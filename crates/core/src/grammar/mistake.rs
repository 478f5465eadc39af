use std::ops::Range;

/// What is wrong with an expression, and where in its text.
///
/// ```
/// use tensor_tui_core::{Error, Expression};
///
/// let Err(Error::Mistake(mistake)) = "1 + sofmax(x)".parse::<Expression>() else { panic!() };
/// assert_eq!(mistake.to_string(), "no function is named sofmax; did you mean softmax?");
/// assert_eq!(mistake.place(), 4..10);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    place: Range<usize>,
    message: String,
}

impl Mistake {
    #[doc(hidden)]
    pub fn new(place: Range<usize>, message: impl ToString) -> Self {
        Self { place, message: message.to_string() }
    }

    /// The bytes of the text that are at fault. The range is empty where something is lacking.
    pub fn place(&self) -> Range<usize> {
        self.place.clone()
    }
}

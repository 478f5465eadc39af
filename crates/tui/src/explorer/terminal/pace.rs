//! Sending pixels no faster than the terminal takes them, so that keys never queue behind them.
//!
//! Each burst ends in a question that every terminal answers. The next waits for that answer.

use std::time::{Duration, Instant};

/// It asks for the terminal's attributes.
pub const QUESTION: &[u8] = b"\x1b[c";

/// A burst is sized to take this long, going by the last one.
const BURST: Duration = Duration::from_millis(16);
const LARGEST_BURST: usize = 1 << 20;
/// Where one piece takes longer than this, pixels wait until the keys have rested.
const SLOW: Duration = Duration::from_millis(100);
const REST: Duration = Duration::from_millis(600);
/// How long an answer is waited for: after nothing but questions, and after a burst.
const PATIENCE: Duration = Duration::from_millis(300);
const PATIENCE_AFTER_PIXELS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Pace {
    unanswered: usize,
    answer_due: Option<Instant>,
    /// When the last burst was sent and its bytes, until it is answered.
    burst: Option<(Instant, usize)>,
    allowance: usize,
    is_slow: bool,
    last_input: Option<Instant>,
}

impl Pace {
    /// Takes the bytes of pixels that went before the question.
    pub fn asked(&mut self, pixel_bytes: usize, now: Instant) {
        // Questions that were given up on are no longer counted.
        self.unanswered = 1 + if self.answer_due(now).is_some() { self.unanswered } else { 0 };
        let patience = if pixel_bytes > 0 { PATIENCE_AFTER_PIXELS } else { PATIENCE };
        self.answer_due = self.answer_due.max(Some(now + patience));
        if pixel_bytes > 0 {
            self.burst = Some((now, pixel_bytes));
        }
    }

    pub fn answered(&mut self, now: Instant) {
        self.unanswered = self.unanswered.saturating_sub(1);
        if self.unanswered > 0 {
            return;
        }
        self.answer_due = None;
        if let Some((sent_at, bytes)) = self.burst.take() {
            let took = now - sent_at;
            self.is_slow = took > SLOW;
            self.allowance = (bytes as f64 * BURST.div_duration_f64(took)) as usize;
        }
    }

    pub fn note_input(&mut self, now: Instant) {
        self.last_input = Some(now);
    }

    /// Until when an answer is still waited for.
    pub fn answer_due(&self, now: Instant) -> Option<Instant> {
        self.answer_due.filter(|due| *due > now)
    }

    /// Until when pixels must wait, unless an answer comes first.
    pub fn closed_until(&self, now: Instant) -> Option<Instant> {
        let rested = self.last_input.filter(|_| self.is_slow).map(|input| input + REST);
        self.answer_due(now).max(rested.filter(|rested| *rested > now))
    }

    /// The bytes of pixels that may be sent now. Any number but 0 allows one piece.
    pub fn allowance(&self, now: Instant) -> usize {
        if self.closed_until(now).is_some() { 0 } else { self.allowance.clamp(1, LARGEST_BURST) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_link_gets_larger_bursts_and_a_slow_one_waits_for_the_keys_to_rest() {
        let start = Instant::now();
        let at = |milliseconds: u64| start + Duration::from_millis(milliseconds);
        let mut pace = Pace::default();
        pace.asked(1000, at(0));
        assert_eq!(pace.allowance(at(1)), 0);
        pace.answered(at(2));
        pace.note_input(at(2));
        assert_eq!(pace.allowance(at(3)), 8000);
        pace.asked(8000, at(3));
        pace.answered(at(403));
        assert_eq!([pace.allowance(at(500)), pace.allowance(at(700))], [0, 320]);
    }
}

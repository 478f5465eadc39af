//! Where the user is in a tensor, where they have been, and where they are about to go.

pub mod action;
pub mod axis_bar;
pub mod go_to;
pub mod jump;
pub mod labelled;
pub mod landing;
pub mod perform;
mod scroll;
pub mod seek;
mod survey;
pub mod view;

use std::time::Duration;

use seek::Seek;
use view::View;

const LONGEST_TRAIL: usize = 200;

/// A move of the cursor that waits for a query to say where to.
#[derive(Clone, PartialEq)]
pub enum PendingMove {
    Hit(Jump),
    Seek(Seek),
    /// To the first hit of the whole run, or to its first divergence.
    Origin {
        /// If not, this is the explorer's own idea, and it keeps quiet if there is no origin.
        is_asked: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Jump {
    /// This many hits from the cursor, wrapping at the ends.
    By(isize),
    /// The hit with this number, or the last.
    To(usize),
}

#[derive(Debug, Clone, Copy)]
pub struct Playing {
    pub axis: usize,
    pub interval: Duration,
}

/// A tensor's position, and an index into it.
#[derive(PartialEq)]
pub struct Place {
    pub tensor: usize,
    pub cursor: Vec<usize>,
}

#[derive(Default)]
pub struct Navigation {
    view: View,
    /// The places that the cursor has leapt from, the latest last.
    trail: Vec<Place>,
    pending: Option<PendingMove>,
    pub playing: Option<Playing>,
}

impl Navigation {
    pub fn view(&self) -> &View {
        &self.view
    }

    /// Each of the view's own methods keeps it consistent.
    pub fn view_mut(&mut self) -> &mut View {
        &mut self.view
    }

    /// Where the cursor is, given the selected tensor's position.
    pub fn place(&self, tensor: usize) -> Place {
        Place { tensor, cursor: self.view.cursor().to_vec() }
    }

    pub fn remember_place(&mut self, tensor: usize) {
        let place = self.place(tensor);
        if self.trail.last() != Some(&place) {
            self.trail.drain(..self.trail.len().saturating_sub(LONGEST_TRAIL));
            self.trail.push(place);
        }
    }

    pub fn leap_to(&mut self, tensor: usize, index: Vec<usize>) {
        if index != self.view.cursor() {
            self.remember_place(tensor);
            self.view.move_to(index);
        }
    }

    /// It stops at the last index.
    pub fn play_on(&mut self) {
        let has_next = |playing: &Playing| {
            self.view
                .shape()
                .get(playing.axis)
                .is_some_and(|len| self.view.cursor()[playing.axis] + 1 < *len)
        };
        self.playing = self.playing.filter(has_next);
        if let Some(Playing { axis, .. }) = self.playing {
            self.view.step(axis, 1);
        }
    }

    pub fn take_earlier_place(&mut self) -> Option<Place> {
        self.trail.pop()
    }

    /// Where the cursor was when it last leapt from this tensor.
    pub fn last_place_in(&self, tensor: usize) -> Option<&[usize]> {
        self.trail.iter().rfind(|place| place.tensor == tensor).map(|place| &place.cursor[..])
    }

    pub fn set_pending(&mut self, pending: Option<PendingMove>) {
        self.pending = pending;
    }

    /// Whether a move is pending that starts from the cursor. The origin is the same from anywhere.
    pub fn is_jumping(&self) -> bool {
        matches!(self.pending, Some(PendingMove::Hit(_) | PendingMove::Seek(_)))
    }

    /// For when the cursor, the tensor or its hits have changed under such a move.
    pub fn cancel_jump(&mut self) {
        if self.is_jumping() {
            self.pending = None;
        }
    }

    pub fn cancel_move_to_origin(&mut self) {
        self.pending.take_if(|pending| matches!(pending, PendingMove::Origin { .. }));
    }

    fn jump(&self) -> Option<Jump> {
        if let Some(PendingMove::Hit(jump)) = self.pending { Some(jump) } else { None }
    }
}

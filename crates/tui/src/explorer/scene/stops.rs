//! What the stops of attached programs do to the scene.

use std::path::{Path, PathBuf};

use tensor_tui_probe::protocol::{Hit, Program, Stop};

use super::Scene;
use crate::diff::Standard;
use crate::explorer::document::contents::{Item, Reference};
use crate::explorer::navigation::PendingMove;
use crate::explorer::reference::Mark;
use crate::explorer::session::Arrival;
use crate::explorer::session::saved::SavedView;
use crate::lens::Lens;
use crate::live::path_of;
use crate::text::with_causes;

impl Scene {
    pub fn attach(&mut self, program: Program) {
        if !self.session.is_attached() {
            self.document.withdraw("Waiting for the program to reach a breakpoint.".into());
        }
        self.session.attach(program);
    }

    pub fn peer_stopped(&mut self, number: usize, stop: Stop, items: Vec<Item>) {
        if self.session.peer_stopped(number, stop, items) {
            self.show_peer(number);
        }
        self.follow_reference_rank();
    }

    pub fn peer_ended(&mut self, number: usize) {
        if self.session.peer_ended(number) {
            match self.session.paused_peers().first() {
                Some((other, _)) => self.show_peer(*other),
                None => drop(self.depart()),
            }
        }
        self.follow_reference_rank();
    }

    pub fn turn_to_peer(&mut self, number: usize) {
        self.session.choose(number);
        self.show_peer(number);
        self.follow_reference_rank();
    }

    /// Marks every program as running, and returns what they are to keep for us.
    pub fn depart(&mut self) -> String {
        let saved = self.saved_view().to_text();
        self.session.resume();
        self.document
            .withdraw("The program is running. If it stops again, that appears here.".into());
        self.navigation.cancel_jump();
        saved
    }

    fn show_peer(&mut self, number: usize) {
        let Some((mut stop, items)) = self.session.stop_of(number).cloned() else { return };
        let saved = if self.session.paused_at().is_some() {
            // From one rank to another, the place is kept, and no check's hit draws the cursor away.
            stop.hit.take_if(|hit| hit.check.is_some());
            stop.divergence = None;
            Some(self.saved_view())
        } else {
            stop.memory.as_deref().and_then(SavedView::parse)
        };
        // What the explorer said on opening has not been seen before the first stop.
        if self.session.last_stop().is_some() {
            self.notice = None;
        }

        let has_saved_view = saved.is_some();
        let tensor = saved.as_ref().and_then(|saved| saved.tensor.clone());
        let slice = saved.as_ref().and_then(|saved| saved.slice.as_ref()?.parse().ok());
        if let Some(saved) = saved {
            self.restore(saved);
        }
        if let Some(against) = &stop.against {
            self.take_up(
                (path_of(against), None),
                None,
                &against.flags,
                Path::new(&against.folder),
            );
        }
        let unfitted = self.navigation.view().clone();
        self.document.show_stop(items, tensor.as_deref());
        // A hit may lie outside the slice.
        let slice = slice.filter(|_| stop.hit.is_none() && stop.divergence.is_none());
        let slice = stop.slice.as_ref().and_then(|asked| asked.parse().ok()).or(slice);
        if slice.is_some() {
            // A slice that does not fit this stop's tensor leaves it whole.
            let _ = self.document.set_lens(Lens { slice, ..self.document.lens().reset() });
        }
        self.fit_to_tensor();

        let mut arrival = None;
        if let Some(hit) = &stop.hit {
            self.show_hit(hit);
        } else {
            self.search.set_uses_check(!self.comparing.has_reference());
            if has_saved_view {
                arrival = Some(Arrival { saved: unfitted, fitted: self.navigation.view().clone() });
            }
        }
        if stop.divergence.is_some() {
            self.navigation.set_pending(Some(PendingMove::Origin { is_asked: false }));
        }
        self.session.show(number, stop, arrival);
        self.pair_with_reference();
    }

    /// A hit with no check was flagged by a closure.
    fn show_hit(&mut self, hit: &Hit) {
        self.search.set_uses_check(hit.check.is_some());
        if let Some(check) = &hit.check {
            self.search.set_check(check.clone());
        }
        self.select_tensor(hit.tensor);
        if self.navigation.view().contains(&hit.index) {
            self.navigation.view_mut().move_to(hit.index.clone());
        }
    }

    fn saved_view(&self) -> SavedView {
        SavedView {
            tensor: self.document.current().map(|entry| entry.name().into()),
            view: self.session.view_to_save(self.navigation.view()).clone(),
            mode: self.picture.mode(),
            check: self.search.check().clone(),
            digits: self.picture.digits(),
            slice: self.document.lens().slice.as_ref().map(ToString::to_string),
            expressions: self.document.expressions().iter().map(ToString::to_string).collect(),
            missing: self.document.lens().missing.as_ref().map(ToString::to_string),
            labels: self.labelling.clone(),
            reference: self.comparing.path(),
            mark: self.comparing.mark().cloned(),
            tolerance: self.comparing.tolerance(),
            flags: self.comparing.standard().flag_line(),
            side: self.document.side(),
            wants_twin: self.picture.wants_twin(),
        }
    }

    /// A tolerance or a reference that was chosen since wins over the saved one.
    fn restore(&mut self, mut saved: SavedView) {
        saved.view.clear_selection();
        *self.navigation.view_mut() = saved.view;
        self.picture.restore(saved.mode, saved.digits, saved.wants_twin);
        self.search.set_check(saved.check);
        self.labelling = saved.labels;
        self.document.show_side(saved.side);
        let expressions = saved.expressions.iter().filter_map(|text| text.parse().ok()).collect();
        self.document.restore(expressions, saved.missing.and_then(|text| text.parse().ok()));
        let tolerance = self.comparing.tolerance().or(saved.tolerance);
        if let Some(source) = saved.reference {
            self.take_up(source, saved.mark, &saved.flags, Path::new(""));
        }
        self.comparing.set_standard(Standard { tolerance, ..self.comparing.standard().clone() });
    }

    /// Compares with the reference that came with a stop, unless one has been chosen since.
    fn take_up(
        &mut self,
        source: (PathBuf, Option<String>),
        mark: Option<Mark>,
        flags: &str,
        folder: &Path,
    ) {
        if self.comparing.path().is_some() {
            return;
        }
        match Standard::parse(flags, folder) {
            Ok(_) if flags.is_empty() => {}
            Ok(standard) => self.comparing.set_standard(standard),
            Err(error) => self.notice = Some(with_causes(&error)),
        }
        self.comparing.resume(source, mark, &self.session);
    }

    /// A rank is a reference only while it is paused.
    pub(super) fn follow_reference_rank(&mut self) {
        let Some(rank) = self.comparing.rank() else { return };
        let reference = match self.session.stop_of_rank(rank) {
            None => Reference::in_memory(Vec::new(), &format!("rank {rank}, which is running")),
            Some((stop, items)) => {
                let own = self.session.paused_at();
                let is_in_step =
                    own.is_some_and(|own| own.tag == stop.tag && own.visit == stop.visit);
                let label = if is_in_step {
                    format!("rank {rank}")
                } else {
                    format!("rank {rank} at {} visit {}", stop.tag, stop.visit)
                };
                Reference::in_memory(items.iter().map(|item| item.entry.clone()).collect(), &label)
            }
        };
        self.set_reference(Some(reference));
        self.search.set_uses_check(false);
    }
}

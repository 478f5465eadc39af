//! The components that the others read, kept in step with each other.
//!
//! None of them knows what its changes mean for the rest. That is said here, once: a new tensor
//! refits the view, a new pairing voids a pending jump, and so on.

mod stops;

use ratatui::layout::Size;
use tensor_tui_core::Check;

use super::context::Context;
use super::document::Document;
use super::document::contents::{Contents, Reference, Reloaded};
use super::document::sides::Side;
use super::graphics::Graphics;
use super::keymap::Keymap;
use super::labels::{Labelling, Labels};
use super::layout::{Focus, Parts, Regions};
use super::navigation::labelled::follow_labels;
use super::navigation::{Jump, Navigation, PendingMove};
use super::panel::{self, measures::Measures};
use super::picture::body::Body;
use super::picture::{Mode, Picture};
use super::query::Answers;
use super::reference::findings::Findings;
use super::reference::{Attempt, Choice, Comparing};
use super::search::Search;
use super::search::hit_list::HitList;
use super::session::{Session, diagnosis};
use super::training;
use crate::colour::{Depth, Theme};
use crate::diff::Standard;
use crate::lens::Lens;
use crate::opened::Opened;
use crate::text::counted;

/// What the explorer opens on.
#[derive(Default)]
pub struct Start {
    pub contents: Contents,
    pub lens: Lens,
    pub standard: Standard,
    pub check: Check,
    pub colour: bool,
    pub opened: Opened,
    pub goes_to_origin: bool,
    /// Run first, as if typed after `:`.
    pub commands: Vec<String>,
}

impl Start {
    /// The tensors are yet to come, from a program.
    pub fn live(colour: bool) -> Self {
        Self { colour, ..Self::default() }
    }
}

/// The terminal, as the explorer uses it.
pub struct Screen {
    pub size: Size,
    pub theme: Theme,
    pub keys: Keymap,
    pub graphics: Option<Graphics>,
}

impl Screen {
    /// A terminal with real pixels has true colour too, which the legend needs to match them.
    pub fn set_graphics(&mut self, graphics: Option<Graphics>) {
        self.graphics = graphics;
        if graphics.is_some() {
            self.theme.depth = Depth::True;
        }
    }
}

/// The little that the scene must know of the components outside it, to make a context.
#[derive(Clone, Copy)]
pub struct Surroundings {
    pub catalogue_width: u16,
    pub wants_panel: Option<bool>,
    pub measures_slice: bool,
    pub measures_in_depth: bool,
}

/// Only the app holds it. Components see it as a [`Context`].
pub struct Scene {
    pub document: Document,
    pub session: Session,
    pub comparing: Comparing,
    pub navigation: Navigation,
    pub search: Search,
    pub picture: Picture,
    pub labelling: Labelling,
    pub answers: Answers,
    pub screen: Screen,
    pub focus: Focus,
    /// Shown in place of the hints until the next input.
    pub notice: Option<String>,
}

impl Scene {
    pub fn new(mut start: Start, screen: Screen) -> Self {
        let reference = start.contents.reference.take();
        let mut scene = Self {
            document: Document::new(start.contents, start.lens, start.opened),
            session: Session::default(),
            search: Search::new(start.check, reference.is_some()),
            comparing: Comparing::new(reference, start.standard),
            navigation: Navigation::default(),
            picture: Picture::default(),
            labelling: Labelling::default(),
            answers: Answers::default(),
            screen,
            focus: Focus::Cells,
            notice: None,
        };
        scene.pair_with_reference();
        scene.fit_to_tensor();
        if start.goes_to_origin && !scene.show_overview() {
            scene.navigation.set_pending(Some(PendingMove::Origin { is_asked: false }));
        }
        scene
    }

    /// Goes to a monitored run's heatmap of layers against steps. Returns whether there is one.
    fn show_overview(&mut self) -> bool {
        let overview = self.document.overview().filter(|_| !self.comparing.has_reference());
        let Some((position, index)) = overview else { return false };
        self.select_tensor(position);
        self.picture.set_mode(Mode::Heatmap);
        self.navigation.view_mut().move_near(index);
        true
    }

    pub fn context(&self, around: Surroundings) -> Context<'_> {
        let Self { document, session, comparing, navigation, search, picture, answers, .. } = self;
        let view = navigation.view();
        let findings = Findings { comparing, document, session, answers };
        let hits = HitList { search, document, findings, cursor: view.cursor(), answers };
        let labels = self.labels();
        let measures = Measures {
            document,
            view,
            answers,
            covers_slice: around.measures_slice,
            is_in_depth: around.measures_in_depth,
        };
        let panel_width = panel::width(document, view.shape(), &labels);
        let regions = Regions::new(Parts {
            size: self.screen.size,
            focus: self.focus,
            catalogue_width: around.catalogue_width,
            panel_width,
            // The overview of a run needs the width, and its sentence says what the panel would.
            wants_panel: around.wants_panel.or(document.shows_growth().then_some(false)),
            folded_rows: panel::folded::height(&hits, &measures),
            pattern_rows: hits.pattern_lines(panel_width).len() as u16,
            has_banner: session.is_attached(),
            diagnosis_rows: session.diagnosis().map_or(0, diagnosis::height),
            has_verdict: comparing.has_reference(),
            onset_rows: training::sentence(document, self.screen.size.width).len() as u16,
            has_loss: training::loss(&labels, view, picture).is_some(),
            has_twin: picture.wants_twin() && document.compared().is_some(),
        });
        Context {
            document,
            session,
            comparing,
            navigation,
            view,
            search,
            picture,
            answers,
            findings,
            hits,
            labels,
            body: Body {
                picture,
                view,
                document,
                hits,
                answers,
                labels,
                regions,
                graphics: self.screen.graphics,
            },
            measures,
            notice: self.notice.as_deref(),
            size: self.screen.size,
            regions,
            focus: self.focus,
            theme: &self.screen.theme,
            keys: &self.screen.keys,
        }
    }

    fn labels(&self) -> Labels<'_> {
        Labels { labelling: &self.labelling, document: &self.document, answers: &self.answers }
    }

    /// Says what came of labels that were being read, if they have been by now.
    pub fn finish_reading_labels(&mut self) {
        if let Some((labelling, notice)) = self.labels().newly_read() {
            self.labelling = labelling;
            self.notice = notice.or(self.notice.take());
        }
    }

    pub fn select_tensor(&mut self, position: usize) {
        let axes = self.document.stored_axes().to_vec();
        let cursor = self.navigation.view().cursor().to_vec();
        self.document.select(position);
        self.fit_to_tensor();
        if self.document.lens().slice.is_none() && self.document.subject().is_some() {
            let mut index = self.navigation.view().cursor().to_vec();
            follow_labels(&axes, &cursor, self.document.stored_axes(), &mut index);
            if index != self.navigation.view().cursor() {
                self.navigation.view_mut().move_to(index);
            }
        }
    }

    pub fn set_lens(&mut self, lens: Lens) -> Result<(), String> {
        let changes_missing = lens.missing != self.document.lens().missing;
        self.document.set_lens(lens)?;
        self.fit_to_tensor();
        // The expressions have been computed anew.
        if changes_missing {
            self.pair_with_reference();
        }
        Ok(())
    }

    /// Changes which tensors are listed, as an expression or stacking does.
    pub fn edit_list(&mut self, edit: impl FnOnce(&mut Document)) {
        edit(&mut self.document);
        self.fit_to_tensor();
        self.pair_with_reference();
    }

    pub fn show_side(&mut self, side: Side) {
        self.document.show_side(side);
        self.picture.forget_widths();
    }

    /// Drops what belonged to the tensor before, and keeps as much of the place as fits this one.
    fn fit_to_tensor(&mut self) {
        self.navigation.cancel_jump();
        self.picture.forget_widths();
        self.search.scroll_to(0);
        let Some(subject) = self.document.subject().cloned() else { return };
        let rank_before = self.navigation.view().shape().len();
        if !subject.dtype().is_numeric() {
            self.show_numbers();
        }
        self.navigation.view_mut().fit(subject.shape());
        // A monitor's tables are heatmaps, and its single numbers lines.
        if self.document.history().is_some()
            && self.picture.mode() != Mode::Numbers
            && self.navigation.view().shape().len() != rank_before
        {
            self.picture.set_mode(if subject.shape().len() == 1 {
                Mode::Plot
            } else {
                Mode::Heatmap
            });
        }
    }

    pub fn show_numbers(&mut self) {
        self.picture.set_mode(Mode::Numbers);
        self.navigation.view_mut().reduce_nothing();
    }

    pub fn set_search(&mut self, search: Search) {
        self.search = search;
        self.navigation.cancel_jump();
    }

    pub fn go_to_hit(&mut self, number: usize) {
        if self.document.numbers().is_some() {
            self.navigation.set_pending(Some(PendingMove::Hit(Jump::To(number))));
        }
    }

    pub fn leap_to_tensor(&mut self, position: usize, index: Option<Vec<usize>>) {
        self.navigation.remember_place(self.document.selected());
        self.select_tensor(position);
        if let Some(index) = index {
            self.navigation.view_mut().move_to(index);
        }
    }

    pub fn go_back(&mut self) -> Result<(), &'static str> {
        let place = self.navigation.take_earlier_place().ok_or("there is no earlier place")?;
        if place.tensor != self.document.selected() {
            self.select_tensor(place.tensor);
        }
        self.navigation.view_mut().move_near(place.cursor);
        Ok(())
    }

    /// While the files cannot be read, the user's place is kept for when they can.
    pub fn reload(&mut self, reloaded: Reloaded) {
        let before = self.document.subject().cloned();
        match reloaded {
            Ok(mut contents) => {
                if let Some(reference) = contents.reference.take() {
                    self.comparing.refresh(reference);
                }
                let was_monitored = self.document.overview().is_some();
                let view = self.navigation.view();
                let followed = self
                    .labels()
                    .axis_of_steps()
                    .filter(|axis| view.cursor()[*axis] + 1 == view.shape()[*axis]);
                self.document.reload(contents);
                self.fit_to_tensor();
                self.pair_with_reference();
                // From the last step, the cursor follows a program that is still writing.
                if let Some(axis) =
                    followed.filter(|axis| self.labels().axis_of_steps() == Some(*axis))
                {
                    self.navigation.view_mut().set_index(axis, usize::MAX);
                }
                if !was_monitored {
                    self.show_overview();
                }
            }
            Err(error) => self.document.withdraw(format!("{error}. It reloads when it changes.")),
        }
        let after = self.document.subject();
        if before.is_some() && after != before.as_ref() && self.labels().axis_of_steps().is_none() {
            self.notice = after.map(|_| "reloaded: the file changed".into());
        }
        self.tell_of_lost_reference();
    }

    pub fn choose_reference(&mut self, choice: Choice) {
        self.comparing.choose(&choice);
        match choice {
            Choice::Nothing => self.set_reference(None),
            Choice::Path(_) => {
                self.comparing.open();
                if !self.session.is_attached() {
                    self.navigation.set_pending(Some(PendingMove::Origin { is_asked: false }));
                }
            }
            Choice::Rank(_) => self.follow_reference_rank(),
            Choice::Tensor(reference) => {
                self.set_reference(Some(reference));
                let paired = self.document.items().iter().filter(|item| item.counterpart.is_some());
                let others = counted(paired.count().saturating_sub(1), "other tensor");
                self.notice = Some(format!("this is the reference for {others} of its shape"));
            }
            // It is opened once it has been written.
            Choice::Snapshot { .. } => {}
        }
    }

    pub fn open_snapshot(&mut self) {
        self.notice = Some(self.comparing.snapshot_notice(&self.document));
        self.comparing.open();
    }

    pub fn set_standard(&mut self, standard: Standard) {
        self.comparing.set_standard(standard);
        self.pair_with_reference();
    }

    pub fn finish_aligning(&mut self) {
        if self.comparing.finish_aligning(&self.answers) {
            self.pair_with_reference();
        }
    }

    /// Takes up a reference that was being opened, if it has been by now.
    pub fn finish_opening_reference(&mut self) {
        match self.comparing.finish_opening(&self.answers) {
            None => return,
            Some(Attempt::New(reference)) => self.set_reference(Some(reference)),
            Some(Attempt::Reloaded) => {
                self.notice = Some("reloaded: the reference changed".into());
                self.pair_with_reference();
            }
            Some(Attempt::Refused(error)) => {
                self.notice = Some(error);
                return self.navigation.cancel_move_to_origin();
            }
        }
        self.tell_of_lost_reference();
    }

    fn set_reference(&mut self, reference: Option<Reference>) {
        self.document.compare(vec![None; self.document.count()], None);
        // A conditional stop has hits of its own to show.
        let has_own_hits = self.session.paused_at().is_some_and(|stop| stop.hit.is_some());
        self.search.set_uses_check(reference.is_none() || has_own_hits);
        self.comparing.set(reference);
        self.pair_with_reference();
    }

    /// After the tensors, the reference or the standard have changed.
    fn pair_with_reference(&mut self) {
        if let Some(counterparts) = self.comparing.pair(&self.document, &self.session) {
            self.document.compare(counterparts, self.comparing.tolerance());
            self.navigation.cancel_jump();
        }
    }

    fn tell_of_lost_reference(&mut self) {
        if let Some(notice) = self.comparing.lost_notice() {
            self.notice = Some(notice);
        }
    }
}

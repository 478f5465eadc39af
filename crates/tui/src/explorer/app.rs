//! Routes input to the components, and applies their effects. Nothing here reads a tensor or
//! a terminal.

use ratatui::layout::Position;

use super::action::{Action, AppAction, Argument, Group, split_command};
use super::catalogue::Catalogue;
use super::catalogue::action::CatalogueAction;
use super::context::Context;
use super::document::Document;
use super::effect::{Effect, Performed, Purpose, Request};
use super::graphics::Frame;
use super::input::{Input, Key, Mouse};
use super::layout::Focus;
use super::navigation::{axis_bar, go_to, landing};
use super::overlay::Overlay;
use super::overlay::action::OverlayAction;
use super::panel::Panel;
use super::query::{Job, Status, Wanted};
use super::scene::{Scene, Screen, Start, Surroundings};
use super::{document, frame, navigation, panel, picture, reference, search, session, share};
use crate::lens::Lens;

pub struct App {
    scene: Scene,
    // No component reads these three, so each changes itself while it reads the scene.
    catalogue: Catalogue,
    panel: Panel,
    overlay: Overlay,
    /// What the present input asks of the world outside.
    request: Option<Request>,
}

impl App {
    pub fn new(mut start: Start, screen: Screen) -> Result<Self, String> {
        let commands = std::mem::take(&mut start.commands);
        let mut app = Self {
            scene: Scene::new(start, screen),
            catalogue: Catalogue::default(),
            panel: Panel::default(),
            overlay: Overlay::default(),
            request: None,
        };
        app.catalogue.follow(&app.scene.context(app.surroundings()));
        for command in &commands {
            app.run_command(command.trim()).map_err(|error| format!("{command}: {error}"))?;
        }
        app.request = None;
        app.scene.notice = app
            .scene
            .document
            .passed_over_notice(&app.scene.screen.keys.hint(OverlayAction::Metadata));
        app.tidy();
        Ok(app)
    }

    pub fn handle(&mut self, input: Input) -> Option<Request> {
        self.scene.notice = None;
        if self.scene.navigation.playing.take().is_some() && input != Input::Key(Key::Ctrl('c')) {
            return None;
        }
        // Once the user does anything, the explorer no longer moves by itself.
        self.scene.navigation.cancel_move_to_origin();
        let before = self.scene.navigation.place(self.scene.document.selected());
        let effects = match input {
            Input::Key(key) => self.press(key),
            Input::Mouse(mouse, position) => self.point(mouse, position),
            Input::Paste(text) => {
                self.overlay.paste(&text);
                Vec::new()
            }
        };
        let error = self.apply_all(effects).err();
        if let Some(error) = self.overlay.conclude(error) {
            self.scene.notice = Some(error);
        }
        if self.scene.navigation.place(self.scene.document.selected()) != before {
            self.scene.navigation.cancel_jump();
        }
        self.tidy();
        self.request.take()
    }

    /// Takes news from outside: an answer, a reload, a stop, a new size.
    pub fn update<T>(&mut self, change: impl FnOnce(&mut Scene) -> T) -> T {
        let was_paused = self.scene.session.paused_at().is_some();
        let result = change(&mut self.scene);
        if was_paused && self.scene.session.paused_at().is_none() {
            self.overlay.close();
        }
        self.tidy();
        result
    }

    /// Shows the next index of the axis that is being played, once this one has been drawn whole.
    pub fn play_on(&mut self) {
        let cx = self.context();
        let is_drawn = cx.body.reduction().is_none()
            || !matches!(cx.body.painted(), Status::Pending | Status::Partial(_));
        if is_drawn && !cx.answers.awaits_quick_answer() {
            self.update(|scene| scene.navigation.play_on());
        }
    }

    pub fn notify(&mut self, notice: impl ToString) {
        self.scene.notice = Some(notice.to_string());
    }

    pub fn ask_to_overwrite(&mut self, path: &str) {
        self.overlay.open_prompt(Purpose::Overwrite, path);
        self.scene.notice = None;
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn context(&self) -> Context<'_> {
        self.scene.context(self.surroundings())
    }

    pub fn draw(&self) -> Frame {
        frame::draw(&self.context(), &self.catalogue, &self.panel, &self.overlay)
    }

    /// Cancels the queries that are no longer needed, and returns those to start.
    pub fn reconcile(&mut self) -> Vec<Job> {
        let cx = self.context();
        let mut wanted = Wanted::default();
        cx.body.want(&mut wanted);
        cx.body.want_scales(&mut wanted);
        landing::want(&cx, &mut wanted);
        self.catalogue.want(&cx, &mut wanted);
        cx.comparing.want(&mut wanted);
        cx.findings.want(&mut wanted);
        cx.hits.want(cx.regions.hit_list.height, &mut wanted);
        self.panel.want(&cx, &mut wanted);
        self.overlay.want(&cx, &mut wanted);
        wanted.add(axis_bar::profile_query(&cx));
        wanted.add(cx.body.profile_query());
        cx.labels.want(&mut wanted);
        picture::fine::want(&cx, &mut wanted);
        self.scene.answers.reconcile(wanted)
    }

    fn surroundings(&self) -> Surroundings {
        let Scene { document, screen, focus, .. } = &self.scene;
        Surroundings {
            catalogue_width: self.catalogue.width(document.count(), screen.size.width, *focus),
            wants_panel: self.panel.is_wanted(),
            measures_slice: self.panel.measures_slice(),
            measures_in_depth: self.overlay.measures_in_depth(),
        }
    }

    /// An open overlay has the keys first, and then the list of tensors if it has the focus.
    fn press(&mut self, key: Key) -> Vec<Effect> {
        let cx = self.scene.context(self.surroundings());
        let is_in_list = cx.focus == Focus::Tensors && !self.overlay.is_open();
        let own_keys = if is_in_list { Some(Group::List) } else { self.overlay.own_keys() };
        let action = cx.keys.action(key, own_keys);
        let works_anywhere = matches!(key, Key::Ctrl(_))
            && matches!(
                action,
                Some(Action::App(AppAction::Quit | AppAction::Suspend | AppAction::Redraw))
            );
        if self.overlay.is_open() && !works_anywhere {
            return self.overlay.press(key, action, &cx);
        }
        let Some(action) = action else { return Vec::new() };
        if is_in_list && let Some(effects) = self.catalogue.intercept(action, &cx) {
            return effects;
        }
        vec![Effect::Press(action)]
    }

    fn point(&mut self, mouse: Mouse, position: Position) -> Vec<Effect> {
        let cx = self.scene.context(self.surroundings());
        if self.overlay.is_open() {
            self.overlay.point(mouse, &cx);
            Vec::new()
        } else if cx.regions.axis_bar.contains(position) {
            Vec::from_iter(axis_bar::point(mouse, position, &cx))
        } else if cx.regions.catalogue.contains(position) {
            Vec::from_iter(self.catalogue.point(mouse, position, &cx))
        } else if cx.regions.panel.contains(position) {
            Vec::from_iter(panel::point(mouse, position, &cx))
        } else {
            picture::mouse::point(mouse, position, &cx)
        }
    }

    /// Takes an action's name with any argument, or an index or a slice.
    fn run_command(&mut self, line: &str) -> Result<(), String> {
        let (word, argument) = split_command(line);
        let effects = match Action::named(word) {
            None if word.is_empty() => Vec::new(),
            None => go_to::go_to(line, &self.context())?,
            Some(action) => match (action.binding().argument, argument.trim()) {
                (Argument::None | Argument::Optional, "") => vec![Effect::Press(action)],
                (Argument::None, _) => return Err(format!("{} takes no argument", action.name())),
                (_, argument) => vec![Effect::Run(action, argument.into())],
            },
        };
        self.apply_all(effects)
    }

    /// Hands an action to its owner. With no argument, it was run by its key.
    fn run(&mut self, action: Action, argument: Option<&str>) -> Result<(), String> {
        if argument.is_none() && action.binding().argument == Argument::Needed {
            return self.apply(Effect::BeginCommand(action, ""));
        }
        let cx = &self.scene.context(self.surroundings());
        let effects = match action {
            Action::App(action) => perform(action, self.catalogue.is_filtered(), cx),
            Action::Catalogue(action) => self.catalogue.perform(action, argument, cx),
            Action::Document(action) => document::perform::perform(action, argument, cx),
            Action::Move(movement) => Ok(vec![navigation::perform::travel(movement, cx)]),
            Action::Navigation(action) => navigation::perform::perform(action, argument, cx),
            Action::Overlay(action) => self.overlay.perform(action, argument, cx),
            Action::Panel(action) => self.panel.perform(action, cx),
            Action::Picture(action) => picture::perform::perform(action, argument, cx),
            Action::Reference(action) => reference::perform::perform(action, argument, cx),
            Action::Search(action) => search::perform::perform(action, argument, cx),
            Action::Session(action) => session::perform::perform(action, argument, cx),
            Action::Share(action) => share::perform(action, argument, cx),
        }?;
        self.apply_all(effects)
    }

    /// Stops at the first effect that is refused.
    fn apply_all(&mut self, effects: Vec<Effect>) -> Result<(), String> {
        effects.into_iter().try_for_each(|effect| self.apply(effect))
    }

    fn apply(&mut self, effect: Effect) -> Result<(), String> {
        let scene = &mut self.scene;
        match effect {
            Effect::Notify(notice) => scene.notice = Some(notice),
            Effect::Focus(focus) => scene.focus = focus,
            // A key has no line to be refused in, so its refusal is a notice.
            Effect::Press(action) => {
                if let Err(refusal) = self.run(action, None) {
                    self.scene.notice = Some(refusal);
                }
            }
            Effect::Run(action, argument) => self.run(action, Some(&argument))?,
            Effect::Command(line) => self.run_command(&line)?,
            Effect::Prompt(purpose) => self.overlay.open_prompt(purpose, ""),
            Effect::BeginCommand(action, argument) => {
                self.overlay
                    .open_prompt(Purpose::Command, &format!("{} {argument}", action.name()));
            }
            Effect::Refuse(text, mistake) => {
                self.overlay.point_at(&text, &mistake);
                return Err(mistake.to_string());
            }
            Effect::Find(step) => {
                let effects =
                    self.catalogue.find(step, &self.scene.context(self.surroundings()))?;
                self.apply_all(effects)?;
            }

            Effect::SelectTensor(position) => scene.select_tensor(position),
            Effect::SetLens(lens) => scene.set_lens(lens)?,
            Effect::AddExpression(expression) => {
                scene.edit_list(|document| document.add_expression(expression))
            }
            Effect::RemoveExpression(expression) => {
                scene.edit_list(|document| document.remove_expression(&expression));
                scene.notice = Some(format!("removed {expression}"));
            }
            Effect::ToggleStacked => scene.edit_list(Document::toggle_stacked),
            Effect::SetLabels(labelling) => scene.labelling = labelling,
            Effect::ShowSide(side) => scene.show_side(side),
            Effect::ChooseReference(choice) => scene.choose_reference(choice),
            Effect::SetStandard(standard) => scene.set_standard(*standard),
            Effect::ShowPeer(number) => scene.turn_to_peer(number),

            Effect::SetView(view) => *scene.navigation.view_mut() = view,
            Effect::RememberPlace => scene.navigation.remember_place(scene.document.selected()),
            Effect::LeapTo(index) => scene.navigation.leap_to(scene.document.selected(), index),
            Effect::LeapToTensor(position, index) => scene.leap_to_tensor(position, index),
            Effect::GoToHit(number) => scene.go_to_hit(number),
            Effect::GoBack => scene.go_back()?,
            Effect::CentreCursor => {
                let lattice = self.context().body.lattice();
                self.scene.navigation.view_mut().centre_cursor(&lattice);
            }
            Effect::Play(playing) => scene.navigation.playing = Some(playing),
            Effect::Await(pending) => scene.navigation.set_pending(pending),

            Effect::SetSearch(search) => scene.set_search(search),
            Effect::SetPicture(picture) => scene.picture = picture,
            Effect::ShowNumbers => scene.show_numbers(),
            Effect::SetColours(map) => scene.screen.theme.map = map,

            Effect::Request(request) => self.request = Some(request),
        }
        Ok(())
    }

    /// Restores what must hold after any change.
    fn tidy(&mut self) {
        self.scene.finish_opening_reference();
        self.scene.finish_aligning();
        self.scene.finish_reading_labels();
        // A jump into another tensor starts a second one, to that tensor's first hit.
        while let Some(effects) = landing::land(&self.context()) {
            if let Err(refusal) = self.apply_all(effects) {
                self.scene.notice = Some(refusal);
            }
        }
        let cx = self.scene.context(self.surroundings());
        self.catalogue.follow(&cx);
        self.overlay.close_if_stale(&cx);

        self.bring_cursor_into_view();
        let cx = self.context();
        // Wider columns may push the cursor out again.
        if let Some(width) = cx.body.widest_known_value(cx.measures.stats().so_far()) {
            self.scene.picture.make_room_for(width);
            self.bring_cursor_into_view();
        }

        let cx = self.context();
        let rows = cx.regions.hit_list.height;
        // Between two stops there is no list, but the next stop will have one.
        let has_lost_list = rows == 0 && !cx.session.is_running();
        self.scene.search.scroll_to(cx.hits.first_to_list(rows));
        if has_lost_list && self.scene.focus == Focus::Hits {
            self.scene.focus = Focus::Cells;
        }
    }

    fn bring_cursor_into_view(&mut self) {
        let lattice = self.context().body.lattice();
        let longest_step = self.scene.picture.longest_scroll();
        self.scene.navigation.view_mut().bring_cursor_into_view(&lattice, longest_step);
    }
}

fn perform(action: AppAction, is_list_filtered: bool, cx: &Context<'_>) -> Performed {
    Ok(match action {
        AppAction::Quit => vec![Effect::Request(Request::Quit)],
        AppAction::Suspend => vec![Effect::Request(Request::Suspend)],
        AppAction::Redraw => vec![Effect::Request(Request::Redraw)],
        AppAction::Accept if cx.focus == Focus::Hits => vec![Effect::Focus(Focus::Cells)],
        AppAction::Accept => Vec::from_iter(picture::perform::enter_pixel(cx)),
        AppAction::Close => close(is_list_filtered, cx),
    })
}

/// Undoes one thing at a time, the most fleeting first.
fn close(is_list_filtered: bool, cx: &Context<'_>) -> Vec<Effect> {
    if cx.navigation.is_jumping() || cx.view.selection().is_some() || cx.focus == Focus::Hits {
        let mut view = cx.view.clone();
        view.clear_selection();
        vec![Effect::Await(None), Effect::SetView(view), Effect::Focus(Focus::Cells)]
    } else if let Some(expression) = cx.document.selected_expression()
        && cx.answers.share_computed().is_some()
    {
        vec![Effect::RemoveExpression(expression.clone())]
    } else if cx.document.lens().slice.is_some() {
        vec![Effect::SetLens(Lens { slice: None, ..cx.document.lens().clone() })]
    } else if is_list_filtered {
        vec![Effect::Run(CatalogueAction::Filter.into(), String::new())]
    } else {
        Vec::new()
    }
}

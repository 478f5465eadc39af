//! The one table of actions: their owners, names and default keys.
//!
//! Keys, commands, the palette, the help, the hints and `docs/keys.md` all come from it. What an
//! action does is up to the component that owns it.

use std::sync::LazyLock;

use super::catalogue::action::CatalogueAction;
use super::document::action::DocumentAction;
use super::input::Key;
use super::navigation::action::{Movement, NavigationAction};
use super::overlay::action::OverlayAction;
use super::panel::action::PanelAction;
use super::picture::action::PictureAction;
use super::reference::action::ReferenceAction;
use super::search::action::SearchAction;
use super::session::action::SessionAction;
use super::share::action::ShareAction;

/// Defines [`Action`], and lets each component's own action turn into it.
macro_rules! owners {
    ($($owner:ident($own:ty),)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Action { $($owner($own),)+ }

        $(impl From<$own> for Action {
            fn from(action: $own) -> Self {
                Self::$owner(action)
            }
        })+
    };
}

owners! {
    App(AppAction),
    Catalogue(CatalogueAction),
    Document(DocumentAction),
    Move(Movement),
    Navigation(NavigationAction),
    Overlay(OverlayAction),
    Panel(PanelAction),
    Picture(PictureAction),
    Reference(ReferenceAction),
    Search(SearchAction),
    Session(SessionAction),
    Share(ShareAction),
}

/// The actions that belong to no single component.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AppAction {
    Accept,
    Close,
    Redraw,
    Suspend,
    Quit,
}

/// What may follow an action's name after `:`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Argument {
    None,
    /// With nothing after its name, the action does what its key does.
    Optional,
    /// Its key opens the command line. With nothing after its name, the action is undone.
    Needed,
}

/// Where a binding applies, and the heading under which it is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// Listed only while a program is attached.
    Breakpoint,
    Hits,
    Compare,
    Move,
    Axes,
    Picture,
    Colour,
    Values,
    General,
    Tensors,
    /// Applies only while the list of tensors has the focus, and there it comes first.
    List,
    /// Applies only while the picker is open, and there it comes first.
    Picker,
}

impl Group {
    pub const ALL: [Self; 12] = [
        Self::Breakpoint,
        Self::Hits,
        Self::Compare,
        Self::Move,
        Self::Axes,
        Self::Tensors,
        Self::List,
        Self::Picture,
        Self::Colour,
        Self::Values,
        Self::General,
        Self::Picker,
    ];

    /// The group itself, if its keys apply only at times and so may repeat other groups' keys.
    pub fn scope(self) -> Option<Self> {
        matches!(self, Self::List | Self::Picker).then_some(self)
    }

    /// Whether the help and the palette list it. The picker's keys are in its own hints.
    pub fn is_listed(self, is_attached: bool) -> bool {
        self != Self::Picker && (self != Self::Breakpoint || is_attached)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Breakpoint => "At a breakpoint",
            Self::Hits => "Hits",
            Self::Compare => "Comparing",
            Self::Move => "Moving",
            Self::Axes => "Axes",
            Self::Tensors => "Tensors",
            Self::List => "In the list of tensors",
            Self::Picture => "Pictures",
            Self::Colour => "Colour",
            Self::Values => "Values",
            Self::General => "General",
            Self::Picker => "In the axis picker",
        }
    }
}

pub struct Binding {
    pub action: Action,
    pub group: Group,
    pub name: &'static str,
    /// The defaults, separated by spaces.
    keys: &'static str,
    pub argument: Argument,
    pub description: &'static str,
}

macro_rules! bindings {
    ($($group:ident {
        $($owner:ident::$action:ident $name:literal $keys:literal $argument:ident $text:literal;)+
    })+) => {
        pub static BINDINGS: LazyLock<Vec<Binding>> = LazyLock::new(|| vec![$($(Binding {
            action: $owner::$action.into(),
            group: Group::$group,
            name: $name,
            keys: $keys,
            argument: Argument::$argument,
            description: $text,
        },)+)+]);
    };
}

// Each row: the action, its name, its default keys, its argument, and what the help says.
bindings! {
    Breakpoint {
        SessionAction::Continue          "continue"        "c"        None     "continue";
        SessionAction::RunToVisit        "visit"           "v"        Optional "run to visit N of this tag";
        SessionAction::RunUntilHit       "until"           "u"        Optional "run to a hit or divergence";
        SessionAction::SkipTag           "skip-tag"        "S"        None     "skip this tag from now on";
        SessionAction::SkipAll           "skip-all"        "s"        None     "skip all further stops";
        SessionAction::SkipPlain         "skip-plain"      "B"        None     "skip every breakpoint!";
        SessionAction::SkipConditional   "skip-conditional" "I"        None     "skip every break_if!";
        SessionAction::NextRank          "rank"            "@"        Optional "turn to the next rank";
        SessionAction::Dump              "dump"            "D"        Optional "dump this tensor";
        SessionAction::Operand           "operand"         "U"        None     "the operands of this cell";
    }
    Hits {
        NavigationAction::NextHit        "next-hit"        "n"        None     "next hit";
        NavigationAction::PreviousHit    "previous-hit"    "N"        None     "previous hit";
        NavigationAction::NextSliceWithHits "next-hit-slice"  ")"        None     "next slice with hits";
        NavigationAction::PreviousSliceWithHits "previous-hit-slice" "("        None     "previous slice with hits";
        NavigationAction::Origin         "origin"          "O"        None     "first bad value, not a mask";
        SearchAction::TypeCheck          "check"           "/"        Optional "type what counts as a hit";
        PanelAction::NextFocus           "focus"           "Tab"      None     "move in the hits or tensors";
        PanelAction::GoToMax             "max"             "M"        None     "go to the largest value";
        PanelAction::GoToMin             "min"             ""         None     "go to the smallest value";
    }
    Compare {
        ReferenceAction::Side            "side"            "X"        Optional "reference, result, diff…";
        PictureAction::SideBySide        "side-by-side"    "V"        Optional "beside the reference";
        SearchAction::WorstFirst         "worst-first"     "W"        Optional "list the worst first";
        ReferenceAction::NextDivergent   "next-divergent"  "J"        None     "next divergent tensor";
        ReferenceAction::Tolerance       "tolerance"       "E"        Needed   "set rtol and atol";
        ReferenceAction::Mark            "reference"       "Z"        Optional "mark this as the reference";
        ReferenceAction::Against         "against"         ""         Needed   "compare with a file or run";
        ReferenceAction::Rename          "rename"          ""         Needed   "pair names: FROM=TO";
        ReferenceAction::Align           "align"           ""         None     "pair by values and order";
    }
    Move {
        Movement::Left                   "left"            "← h"      None     "left";
        Movement::Down                   "down"            "↓ j"      None     "down";
        Movement::Up                     "up"              "↑ k"      None     "up";
        Movement::Right                  "right"           "→ l"      None     "right";
        Movement::PageDown               "page-down"       "PgDn"     None     "a screen down";
        Movement::PageUp                 "page-up"         "PgUp"     None     "a screen up";
        Movement::HalfDown               "half-down"       "Ctrl-d"   None     "half a screen down";
        Movement::HalfUp                 "half-up"         "Ctrl-u"   None     "half a screen up";
        Movement::PageLeft               "page-left"       "H"        None     "a screen left";
        Movement::PageRight              "page-right"      "L"        None     "a screen right";
        Movement::Top                    "top"             "g"        None     "first row";
        Movement::Bottom                 "bottom"          "G"        None     "last row";
        Movement::RowStart               "row-start"       "Home ^"   None     "first column";
        Movement::RowEnd                 "row-end"         "End $"    None     "last column";
        NavigationAction::Back           "back"            "b Ctrl-o" None     "back, after a jump";
        OverlayAction::TypeCommand       "go-to"           ":"        None     "go to, slice, or command";
    }
    Axes {
        NavigationAction::NextSlice      "next-slice"      "]"        None     "step the chosen axis up";
        NavigationAction::PreviousSlice  "previous-slice"  "["        None     "step the chosen axis down";
        NavigationAction::Play           "play"            ";"        Optional "play the steps or slices";
        NavigationAction::NextAxis       "next-axis"       "}"        None     "choose the next fixed axis";
        NavigationAction::PreviousAxis   "previous-axis"   "{"        None     "choose the previous one";
        OverlayAction::PickAxes          "axes"            "d"        Optional "pick rows and columns";
        NavigationAction::Transpose      "transpose"       "t"        None     "swap rows and columns";
        NavigationAction::FlipRows       "flip-rows"       "_"        None     "flip up and down";
        NavigationAction::FlipColumns    "flip-columns"    "|"        None     "flip left and right";
        DocumentAction::Labels           "labels"          ""         Needed   "name indices: tokenizer.json";
        NavigationAction::NameAxes       "names"           ""         Needed   "name the axes: b,h,q,k";
        DocumentAction::Slice            "slice"           ""         Needed   "narrow to a slice";
        DocumentAction::Shape            "shape"           ""         Needed   "reshape: 2,-1,4";
        DocumentAction::Dtype            "dtype"           ""         Needed   "reinterpret the bits: bf16";
    }
    Tensors {
        CatalogueAction::NextTensor      "next-tensor"     ">"        None     "next tensor, same place";
        CatalogueAction::PreviousTensor  "previous-tensor" "<"        None     "previous tensor";
        CatalogueAction::Toggle          "tensors"         "T"        None     "go to the list, or hide it";
        CatalogueAction::Find            "find"            "Ctrl-f"   Optional "search the tensors' names";
        DocumentAction::SelectByName     "tensor"          ""         Optional "go to a tensor by name";
        DocumentAction::Stack            "stack"           "&"        None     "join the steps of a series";
        OverlayAction::Metadata          "metadata"        "F"        None     "the file and its metadata";
    }
    List {
        CatalogueAction::Filter          "filter"          "/"        Optional "search the names";
        CatalogueAction::Sort            "sort"            "s"        Optional "order, name, size, trouble…";
        CatalogueAction::Tree            "tree"            "t"        None     "as a tree, or flat";
    }
    Picture {
        PictureAction::Heatmap           "heatmap"         "m"        None     "heatmap of the whole slice";
        PictureAction::ZoomIn            "zoom-in"         "+ ="      None     "zoom in, down to numbers";
        PictureAction::ZoomOut           "zoom-out"        "-"        None     "zoom out";
        PictureAction::Fit               "fit"             "0"        None     "fit the slice";
        AppAction::Accept                "enter"           "Enter"    None     "the element behind a pixel";
        PictureAction::Measure           "measure"         "r"        Optional "largest, highest, rms, mean…";
        PictureAction::Mosaic            "mosaic"          "a"        Optional "all of the chosen axis";
        PictureAction::Reduce            "reduce"          "f"        Optional "reduce the chosen axis";
        PictureAction::Plot              "plot"            "P"        None     "plot the cursor's row";
        PictureAction::Rgb               "rgb"             "R"        Optional "as colour images";
        PictureAction::Tiles             "tiles"           ""         Needed   "tile borders: 32 or 16x64";
    }
    Colour {
        PictureAction::Scale             "scale"           "e"        Optional "log, min-max, by rows…";
        PictureAction::Marks             "marks"           "*"        Optional "hide or show marks on hits";
        PictureAction::Colours           "colours"         "C"        Optional "next colour map";
        PictureAction::Lock              "lock"            "K"        None     "keep this colour scale";
        PictureAction::Range             "range"           ""         Needed   "colour range: -1,1";
    }
    Values {
        DocumentAction::Compute          "="               ""         Needed   "compute: softmax(x, -1)";
        DocumentAction::Missing          "missing"         ""         Needed   "mean no data: nan,-999";
        OverlayAction::Values            "values"          "o"        None     "histogram, outliers, dead";
        OverlayAction::TopK              "top-k"           "#"        Optional "top tokens of this row";
        PanelAction::Area                "area"            "A"        None     "measure the slice or all";
        NavigationAction::Select         "select"          "Space"    None     "select a rectangle";
        PanelAction::Inspect             "inspect"         "i"        None     "the bits of this cell";
        PictureAction::Hex               "hex"             "x"        None     "hexadecimal";
        DocumentAction::Part             "part"            "z"        Optional "real, imaginary, abs, phase";
        PictureAction::MoreDigits        "more-digits"     "."        None     "more digits";
        PictureAction::FewerDigits       "fewer-digits"    ","        None     "fewer digits";
        PanelAction::Toggle              "panel"           "p"        None     "show or hide the panel";
    }
    General {
        OverlayAction::Help              "help"            "?"        None     "help";
        OverlayAction::Palette           "palette"         "Ctrl-p"   None     "search for a command";
        ShareAction::Write               "write"           "w"        Optional "save as npy, npz, csv, png";
        ShareAction::Copy                "copy"            "y"        None     "copy the value or selection";
        ShareAction::CopySlice           "copy-slice"      "Y"        None     "copy the slice expression";
        ShareAction::CopyCommand         "copy-command"    "Ctrl-y"   None     "copy this view as a command";
        AppAction::Close                 "close"           "Esc"      None     "close, cancel, or go back";
        AppAction::Redraw                "redraw"          "Ctrl-l"   None     "redraw the screen";
        AppAction::Suspend               "suspend"         "Ctrl-z"   None     "suspend";
        AppAction::Quit                  "quit"            "q Ctrl-c" None     "quit";
    }
    Picker {
        OverlayAction::UseAsRows         "as-rows"         "r"        None     "show this axis down the rows";
        OverlayAction::UseAsColumns      "as-columns"      "c"        None     "show this axis across the columns";
    }
}

/// A typed line's first word, and the rest. `=` needs no space after it.
pub fn split_command(line: &str) -> (&str, &str) {
    if line.starts_with('=') {
        line.split_at(1)
    } else {
        line.split_once(' ').unwrap_or((line, ""))
    }
}

impl Binding {
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.keys.split_whitespace().filter_map(|key| key.parse().ok())
    }
}

impl Action {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "-");
        let name = match name.as_str() {
            "q" => "quit",
            "w" => "write",
            "expr" => "=",
            "flip" => "flip-rows",
            "topk" => "top-k",
            "colors" => "colours",
            name => name,
        };
        BINDINGS.iter().find(|binding| binding.name == name).map(|binding| binding.action)
    }

    /// Its row of the table. The compiler reports an action with no row as never constructed.
    pub fn binding(self) -> &'static Binding {
        BINDINGS.iter().find(|binding| binding.action == self).expect("every action has a row")
    }

    pub fn name(self) -> &'static str {
        self.binding().name
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explorer::keymap::Keymap;

    #[test]
    fn every_key_and_name_reaches_its_own_action() {
        for binding in BINDINGS.iter() {
            assert_eq!(Action::named(binding.name), Some(binding.action));
            for key in binding.keys.split_whitespace() {
                let action = Keymap::default().action(key.parse().unwrap(), binding.group.scope());
                assert_eq!(action, Some(binding.action), "{key}");
            }
        }
    }

    #[test]
    fn the_key_reference_is_current() {
        let mut page = String::from(
            "# Keys\n\nEvery action also runs by name: type `:` and the name. `?` shows this list, and\n`/` searches it there. `Ctrl-p` finds an action and runs it. [Settings](settings.md) change the keys.\n",
        );
        for group in Group::ALL {
            page += &format!("\n## {}\n\n| keys | name | action |\n|---|---|---|\n", group.title());
            for binding in BINDINGS.iter().filter(|binding| binding.group == group) {
                let keys: Vec<_> =
                    binding.keys().map(|key| format!("`{key}`").replace('|', "\\|")).collect();
                let Binding { name, description, .. } = binding;
                page += &format!("| {} | `{name}` | {description} |\n", keys.join(" "));
            }
        }
        tensor_tui_test_helpers::assert_generated("docs/keys.md", page.as_bytes());
    }
}

//! The one table of actions. It drives dispatch, commands by name, help, hints and `docs/keys.md`.

use super::input::Key;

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

    /// Itself, if its keys apply only at times and so may repeat the others'.
    pub fn scope(self) -> Option<Self> {
        matches!(self, Self::List | Self::Picker).then_some(self)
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
    pub description: &'static str,
}

macro_rules! actions {
    ($($group:ident { $($action:ident $name:literal $keys:literal $description:literal;)+ })+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Action { $($($action,)+)+ }

        /// In the order of [`Action`].
        pub const BINDINGS: &[Binding] = &[$($(Binding {
            action: Action::$action,
            group: Group::$group,
            name: $name,
            keys: $keys,
            description: $description,
        },)+)+];
    };
}

actions! {
    Breakpoint {
        Continue      "continue"        "c"           "continue";
        RunToVisit    "visit"           "v"           "run to visit N of this tag";
        RunUntilHit   "until"           "u"           "run until the check hits";
        SkipTag       "skip-tag"        "S"           "skip this tag from now on";
        SkipAll       "skip-all"        "s"           "skip all further stops";
        SkipPlain     "skip-plain"      "B"           "skip every breakpoint!";
        SkipConditional "skip-conditional" "I"        "skip every break_if!";
        Rank          "rank"            "@"           "turn to the next rank";
        Dump          "dump"            "D"           "dump this tensor";
    }
    Hits {
        NextHit       "next-hit"        "n"           "next hit";
        PreviousHit   "previous-hit"    "N"           "previous hit";
        NextSliceWithHits "next-hit-slice" ")"        "next slice with hits";
        PreviousSliceWithHits "previous-hit-slice" "(" "previous slice with hits";
        Origin        "origin"          "O"           "the origin, past any mask";
        TypeCheck     "check"           "/"           "type what counts as a hit";
        Focus         "focus"           "Tab"         "move in the hits or tensors";
        GoToMax       "max"             "M"           "go to the largest value";
        GoToMin       "min"             ""            "go to the smallest value";
    }
    Compare {
        Side          "side"            "X"           "reference, result, diff…";
        Twin          "side-by-side"    "V"           "beside the reference";
        WorstFirst    "worst-first"     "W"           "list the worst first";
        Tolerance     "tolerance"       "E"           "set rtol and atol";
        MarkReference "reference"       "Z"           "mark this as the reference";
        Against       "against"         ""            "compare with a file or run";
    }
    Move {
        Left          "left"            "← h"         "left";
        Down          "down"            "↓ j"         "down";
        Up            "up"              "↑ k"         "up";
        Right         "right"           "→ l"         "right";
        PageDown      "page-down"       "PgDn"        "a screen down";
        PageUp        "page-up"         "PgUp"        "a screen up";
        HalfDown      "half-down"       "Ctrl-d"      "half a screen down";
        HalfUp        "half-up"         "Ctrl-u"      "half a screen up";
        PageLeft      "page-left"       "H"           "a screen left";
        PageRight     "page-right"      "L"           "a screen right";
        Top           "top"             "g"           "first row";
        Bottom        "bottom"          "G"           "last row";
        RowStart      "row-start"       "Home ^"      "first column";
        RowEnd        "row-end"         "End $"       "last column";
        Back          "back"            "b Ctrl-o"    "back, after a jump";
        TypeCommand   "go-to"           ":"           "go to, slice, or command";
    }
    Axes {
        NextSlice     "next-slice"      "]"           "step the chosen axis up";
        PreviousSlice "previous-slice"  "["           "step the chosen axis down";
        NextAxis      "next-axis"       "}"           "choose the next fixed axis";
        PreviousAxis  "previous-axis"   "{"           "choose the previous one";
        PickAxes      "axes"            "d"           "pick rows and columns";
        Transpose     "transpose"       "t"           "swap rows and columns";
        Names         "names"           ""            "name the axes: b,h,q,k";
        Slice         "slice"           ""            "narrow to a slice";
        Shape         "shape"           ""            "reshape: 2,-1,4";
        Dtype         "dtype"           ""            "reinterpret the bits: bf16";
    }
    Tensors {
        NextTensor    "next-tensor"     ">"           "next tensor, same place";
        PreviousTensor "previous-tensor" "<"          "previous tensor";
        Catalogue     "tensors"         "T"           "go to the list, or hide it";
        Find          "find"            "Ctrl-f"      "search the tensors' names";
        Tensor        "tensor"          ""            "go to a tensor by name";
        Metadata      "metadata"        "F"           "the file and its metadata";
    }
    List {
        Filter        "filter"          "/"           "search the names";
        Sort          "sort"            "s"           "order, name, size, trouble…";
        Tree          "tree"            "t"           "as a tree, or flat";
    }
    Picture {
        Heatmap       "heatmap"         "m"           "heatmap of the whole slice";
        ZoomIn        "zoom-in"         "+ ="         "zoom in, down to numbers";
        ZoomOut       "zoom-out"        "-"           "zoom out";
        Fit           "fit"             "0"           "fit the slice";
        Accept        "enter"           "Enter"       "the element behind a pixel";
        Measure       "measure"         "r"           "largest, rms, mean or zeros";
        Mosaic        "mosaic"          "a"           "all of the chosen axis";
        Reduce        "reduce"          "f"           "fold the chosen axis up";
        Plot          "plot"            "P"           "plot the cursor's row";
        Rgb           "rgb"             "R"           "an axis of 3 or 4 as RGB";
        Tiles         "tiles"           ""            "tile borders: 32 or 16x64";
    }
    Colour {
        Scale         "scale"           "e"           "auto, log, linear, min-max";
        Colours       "colours"         "C"           "next colour map";
        Lock          "lock"            "K"           "keep this colour scale";
        Range         "range"           ""            "colour range: -1,1";
    }
    Values {
        Values        "values"          "o"           "histogram, outliers, dead";
        Area          "area"            "A"           "measure the slice or all";
        Select        "select"          "Space"       "select a rectangle";
        Inspect       "inspect"         "i"           "the bits of this cell";
        Hex           "hex"             "x"           "hexadecimal";
        Part          "part"            "z"           "real, imaginary, abs, phase";
        MoreDigits    "more-digits"     "."           "more digits";
        FewerDigits   "fewer-digits"    ","           "fewer digits";
        Panel         "panel"           "p"           "show or hide the panel";
    }
    General {
        Help          "help"            "?"           "help";
        Palette       "palette"         "Ctrl-p"      "search for a command";
        Write         "write"           "w"           "write npy, npz, csv or png";
        Copy          "copy"            "y"           "copy the value or selection";
        CopySlice     "copy-slice"      "Y"           "copy the slice expression";
        CopyCommand   "copy-command"    "Ctrl-y"      "copy this view as a command";
        Close         "close"           "Esc"         "close, cancel, or go back";
        Redraw        "redraw"          "Ctrl-l"      "redraw the screen";
        Suspend       "suspend"         "Ctrl-z"      "suspend";
        Quit          "quit"            "q Ctrl-c"    "quit";
    }
    Picker {
        UseAsRows     "as-rows"         "r"           "show this axis down the rows";
        UseAsColumns  "as-columns"      "c"           "show this axis across the columns";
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
            "colors" => "colours",
            name => name,
        };
        BINDINGS.iter().find(|binding| binding.name == name).map(|binding| binding.action)
    }

    pub fn name(self) -> &'static str {
        BINDINGS[self as usize].name
    }

    pub fn is_undone_by_no_argument(self) -> bool {
        matches!(
            self,
            Self::Names
                | Self::Slice
                | Self::Shape
                | Self::Dtype
                | Self::Tiles
                | Self::Range
                | Self::Against
                | Self::Tolerance
        )
    }

    pub fn group(self) -> Group {
        BINDINGS[self as usize].group
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explorer::keymap::Keymap;

    #[test]
    fn every_key_and_name_reaches_its_own_action() {
        for binding in BINDINGS {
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
            "# Keys\n\nEvery action also runs by name: type `:` and the name. `?` shows this list, and\n`Ctrl-p` searches it. [Settings](settings.md) change the keys.\n",
        );
        for group in Group::ALL {
            page += &format!("\n## {}\n\n| keys | name | action |\n|---|---|---|\n", group.title());
            for binding in BINDINGS.iter().filter(|binding| binding.group == group) {
                let keys: Vec<_> = binding.keys().map(|key| format!("`{key}`")).collect();
                let Binding { name, description, .. } = binding;
                page += &format!("| {} | `{name}` | {description} |\n", keys.join(" "));
            }
        }
        crate::testing::assert_generated("docs/keys.md", page.as_bytes());
    }
}

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use tensor_tui_core::internal::{Missing, Shape};
use tensor_tui_core::{Check, DType, Expression, Mistake, Slice};

use super::order::ChosenOrder;
use crate::computed::marks_under;
use crate::diff::Judging;
use crate::export::Format;
use crate::text::printable;

const EXAMPLES: &str = "\
Examples:
  tensor-tui scores.npy               explore; press n for the next NaN or Inf, ? for help
  tensor-tui demo                     explore built-in tensors
  tensor-tui check scores.npy         list NaN and Inf; the status is 1 if there are any
  tensor-tui diff reference/ port/    find where two runs part, and why
  tensor-tui print scores.npy --slice '0, :4, :4'
  tensor-tui stats scores.npy --expr 'sum(softmax(x, -1), -1)'

Exit status: 0, or 1 when `check` finds hits or an onset, or `diff` a divergence, or 2 on an error.";

/// A terminal explorer for tensors: see where the bad values are.
#[derive(Parser)]
#[command(name = "tensor-tui", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(arg_required_else_help = true, subcommand_negates_reqs = true)]
#[command(override_usage = "tensor-tui [OPTIONS] <PATH>...\n       tensor-tui <COMMAND> ...")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub opening: Opening,
    #[command(flatten)]
    pub against: Against,
    /// Write JSON
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 901)]
    #[arg(alias = "colour", ignore_case = true)]
    pub color: ColorChoice,
}

// Deferred, because describing every command's flags would be a fifth of the time to start.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Explore built-in tensors: attention with a mask and an overflow
    Demo(Opening),
    /// Explore the tensors of a program that is paused at a breakpoint
    Attach(AttachCommand),
    /// List names, dtypes and shapes, reading only headers
    Info(Input),
    /// Count NaN, Inf and zeros, and measure the finite values
    Stats(StatsCommand),
    /// Find NaN and Inf, or whatever --check asks for
    Check(CheckCommand),
    /// Compare a result with its reference, and find the first real divergence
    Diff(DiffCommand),
    /// Print values
    Print(PrintCommand),
    /// Write a tensor or a slice as .npy or .csv, its heatmap as .png, or several as .npz
    Export(ExportCommand),
    /// Print tensor_tui.h, with breakpoints, checks and dumps for C, C++ and CUDA
    CHeader(HeaderCommand),
    /// Start gdb, in which `print` shows tensors and `tensor X` explores one
    #[command(disable_help_flag = true)]
    Gdb(Passed),
    /// The same with lldb
    #[command(disable_help_flag = true)]
    Lldb(Passed),
    /// Print the lines that load those commands from .gdbinit, .lldbinit or CodeLLDB
    DebuggerSetup,
    /// Print a shell's completion script
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Args)]
pub struct HeaderCommand {
    /// Serve the calls of the program with this pid, through the socket on standard output
    #[arg(long, hide = true)]
    pub help_program: Option<u32>,
    #[arg(long, hide = true)]
    pub detached: bool,
}

#[derive(Args)]
pub struct Passed {
    /// For the debugger
    #[arg(value_name = "ARG", trailing_var_arg = true, allow_hyphen_values = true)]
    pub arguments: Vec<std::ffi::OsString>,
}

// Which tensors to open, and how to see them. A doc comment would replace each command's own in the help.
#[derive(Args, Clone, Default)]
pub struct Input {
    /// The files and folders to open; - is standard input
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub choice: Choice,
}

#[derive(Args, Clone, Default, PartialEq)]
pub struct Choice {
    /// Only the tensors with this name, or that match this glob; may be repeated
    #[arg(short, long = "tensor", value_name = "NAME")]
    pub tensors: Vec<String>,
    /// Select by NumPy's rules, as in '0, :, 2:10:2, ..., -1'
    #[arg(long, allow_hyphen_values = true)]
    pub slice: Option<Slice>,
    /// Work on the result of this expression, as in 'softmax(x, -1)'; x is each chosen tensor
    ///
    /// Other tensors go by name, in backticks if the name needs them. With names alone, the result
    /// is one tensor. --slice selects from the result.
    #[arg(long = "expr", value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Expression::parse(text).map_err(|mistake| pointed_out(text, &mistake)))]
    pub expression: Option<Expression>,
    /// Values that mean "no data", as in nan,-999: they are no hits, and no measure counts them
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    pub missing: Option<Missing>,
    /// Join the tensors that differ only in a step's number, along a new first axis
    ///
    /// The number is a visit, or stands in the name of a file or a folder, as in u_7.npy or
    /// checkpoint-500/. A layer's number is no step.
    #[arg(long)]
    pub stack: bool,
    /// Read the same bits as this dtype, such as bf16 or float8_e4m3fn
    #[arg(long)]
    pub dtype: Option<DType>,
    /// Reshape in row-major order before slicing, as in 2,-1,4; in a comparison, both sides
    #[arg(long, allow_hyphen_values = true)]
    pub shape: Option<Shape>,
    /// Read the file as raw binary of --dtype from this byte on
    #[arg(long, value_name = "BYTES", value_parser = crate::text::whole_number)]
    pub offset: Option<usize>,
    /// The order of the tensors: name, time, or a file with one tensor or file on each line
    #[arg(long, value_name = "name|time|FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(ChosenOrder::read))]
    pub order: Option<ChosenOrder>,
}

#[derive(Args, Default, PartialEq)]
pub struct CheckArg {
    /// What counts as a hit: a name, or an expression such as 'finite and abs(x) > 1e4'
    ///
    /// The names are negative, positive, zero, nan, inf, pos-inf, neg-inf, finite, normal,
    /// abnormal (NaN or Inf) and subnormal.
    #[arg(long, default_value = "abnormal", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Check::parse(text).map_err(|mistake| pointed_out(text, &mistake)))]
    pub check: Check,
}

#[derive(Args)]
pub struct AttachCommand {
    /// The program; by default the one that is waiting, or a choice if there are several
    #[arg(value_name = "PID | SOCKET")]
    pub target: Option<String>,
    /// List the programs instead
    #[arg(long, conflicts_with = "target")]
    pub list: bool,
    /// Reach the program through a command, such as 'ssh HOST' or 'docker exec -i NAME'
    #[arg(long, value_name = "COMMAND")]
    pub via: Option<String>,
    #[command(flatten)]
    pub against: Against,
    /// The far side of --via
    #[arg(long, hide = true)]
    pub relay: bool,
    /// Show one stop of the program whose socket is standard input
    #[arg(long, hide = true)]
    pub stdio: bool,
    /// With --stdio, show nothing, and judge each stop for the program
    #[arg(long, hide = true)]
    pub judge: bool,
    /// The same, in the process that --judge leaves behind
    #[arg(long, hide = true)]
    pub detached: bool,
}

#[derive(Args, Default, PartialEq)]
pub struct Against {
    /// Compare with this reference: a file, or a folder such as a recorded run
    #[arg(long, value_name = "REF")]
    pub against: Option<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
}

#[derive(Args, Default)]
pub struct DiffCommand {
    /// The reference: a file or a folder
    #[arg(value_name = "REF")]
    pub reference: PathBuf,
    /// The result
    #[arg(value_name = "GOT")]
    pub result: PathBuf,
    /// Give status 2 if either side has a tensor with no partner
    #[arg(long)]
    pub require_all: bool,
    /// List every tensor, and count the bit-identical ones of each layer
    #[arg(long)]
    pub all: bool,
    /// Write the pairs that were used to this file, for --map
    #[arg(long, value_name = "FILE")]
    pub save_map: Option<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub choice: Choice,
}

#[derive(Args)]
pub struct StatsCommand {
    #[command(flatten)]
    pub input: Input,
    /// Add a histogram and percentiles of the finite values
    #[arg(long)]
    pub histogram: bool,
}

// Where and how the explorer opens. As for `Input`, this must not be a doc comment.
#[derive(Args, Default, PartialEq)]
pub struct Opening {
    #[command(flatten)]
    pub check: CheckArg,
    /// Put the cursor at this index, as in 1,3,6
    #[arg(long, value_name = "INDEX", allow_hyphen_values = true)]
    pub at: Option<String>,
    /// Name the indices of the axis whose length fits; may be repeated
    ///
    /// FILE is a tokenizer.json, a GGUF model, or a text with one label on each line. It may also
    /// be a tensor of token ids, by its name or as an .npy file. FILE:AXIS chooses the axis.
    #[arg(long, value_name = "FILE[:AXIS]")]
    pub labels: Vec<String>,
    /// Run an explorer command first, as if typed after `:`; may be repeated
    #[arg(long = "do", value_name = "COMMAND", allow_hyphen_values = true)]
    pub commands: Vec<String>,
}

#[derive(Args)]
pub struct CheckCommand {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub check: CheckArg,
    /// List at most this many hits of each tensor; all are counted
    ///
    /// Without it, the text lists 10 hits of the origin and gives each other tensor one line, and
    /// the JSON lists 10 of each.
    #[arg(long, value_name = "N", value_parser = crate::text::whole_number)]
    pub limit: Option<usize>,
    /// Leave out the tensors, and the paths that are passed over, that match this glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub ignore: Vec<String>,
    /// Give status 2 if a file or a subfolder that may hold tensors is passed over
    #[arg(long)]
    pub require_all: bool,
}

#[derive(Args)]
pub struct PrintCommand {
    #[command(flatten)]
    pub input: Input,
    /// How to lay the values out
    #[arg(long, value_enum, default_value = "numpy", ignore_case = true)]
    pub style: PrintStyle,
    /// The most digits after the point
    #[arg(long, value_name = "N", value_parser = crate::text::whole_number)]
    pub precision: Option<usize>,
    /// Leave no value out
    #[arg(long)]
    pub full: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PrintStyle {
    /// Aligned and abridged
    Numpy,
    /// Brackets that a JSON loader reads, then the dtype and shape
    Nested,
    /// One line
    Compact,
}

#[derive(Args)]
pub struct ExportCommand {
    #[command(flatten)]
    pub input: Input,
    /// The file to write, whose extension chooses the format; - is standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The format, whatever the name; for standard output it is npy unless this says otherwise
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// Replace OUT if it exists
    #[arg(long)]
    pub force: bool,
}

/// The message, and then the text with marks under the mistake.
pub fn pointed_out(text: &str, mistake: &Mistake) -> String {
    // Marks under a text that wraps over many lines would point at nothing.
    const LONGEST_ECHO: usize = 400;
    if text.len() > LONGEST_ECHO {
        return printable(&mistake.to_string());
    }
    let (indent, marks) = marks_under(text, mistake);
    format!("{}\n  {}\n  {:indent$}{marks}", printable(&mistake.to_string()), printable(text), "")
}

pub fn command_names() -> Vec<String> {
    let cli = <Cli as clap::CommandFactory>::command();
    let names = cli.get_subcommands().map(clap::Command::get_name);
    names.chain(["help"]).map(String::from).collect()
}

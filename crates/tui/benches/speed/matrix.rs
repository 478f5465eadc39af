//! Each operation on each kind of input, against `cat`, NumPy and PyTorch.

use std::path::{Path, PathBuf};
use std::process::Command;

use half::{bf16, f16};
use serde_json::json;

use crate::BINARY;
use crate::data::{Encode, FLOAT32, GIB, Quantised, create, fill};
use crate::live::Live;
use crate::race::Race;
use crate::rivals::Rivals;

const COLUMNS: usize = 16384;
const OPERATIONS: [&str; 4] = ["check", "stats", "overview", "diff"];

#[derive(Clone, Copy)]
struct Input {
    name: &'static str,
    descr: &'static str,
    /// For values that an `.npy` header cannot name.
    dtype: Option<&'static str>,
    encode: Encode,
    bytes: usize,
    is_fortran: bool,
    /// Between the columns that are looked at.
    step: usize,
    quantised: Option<Quantised>,
    is_live: bool,
}

const PLAIN: Input = Input {
    name: "float32",
    descr: "<f4",
    dtype: None,
    encode: FLOAT32,
    bytes: GIB,
    is_fortran: false,
    step: 1,
    quantised: None,
    is_live: false,
};

const INPUTS: [Input; 12] = [
    PLAIN,
    Input { name: "100 MiB", bytes: 100 << 20, ..PLAIN },
    Input { name: "10 GiB", bytes: 10 * GIB, ..PLAIN },
    Input { name: "Fortran order", is_fortran: true, ..PLAIN },
    Input { name: "every other column", step: 2, ..PLAIN },
    Input { name: "all NaN", encode: |_| f32::NAN.to_le_bytes().into(), ..PLAIN },
    Input { name: "live", is_live: true, ..PLAIN },
    Input {
        name: "float16",
        descr: "<f2",
        encode: |x| f16::from_f32(x).to_le_bytes().into(),
        ..PLAIN
    },
    Input {
        name: "bfloat16",
        descr: "<V2",
        dtype: Some("bfloat16"),
        encode: |x| bf16::from_f32(x).to_le_bytes().into(),
        ..PLAIN
    },
    Input {
        name: "float8",
        descr: "|V1",
        dtype: Some("float8_e4m3fn"),
        encode: |x| vec![(x.abs() * 126.0) as u8 | u8::from(x < 0.0) << 7],
        ..PLAIN
    },
    Input { name: "int8", descr: "|i1", encode: |x| vec![(x * 127.0) as i8 as u8], ..PLAIN },
    Input { name: "Q4_K", quantised: Some(Quantised::Q4_K), ..PLAIN },
];

/// `ROWS` in the environment keeps the inputs whose names it holds.
pub fn run(folder: &Path) {
    let mut rivals = Rivals::start();
    println!("| input | operation | time | ÷ `cat` | ÷ NumPy | ÷ PyTorch | peak memory |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    let is_wanted =
        |input: &Input| std::env::var("ROWS").map_or(true, |rows| rows.contains(input.name));
    for input in INPUTS.into_iter().filter(is_wanted) {
        let own = tempfile::tempdir_in(folder).unwrap();
        let files = input.write(own.path());
        let live = input.is_live.then(|| Live::start(&files[1]));
        for operation in OPERATIONS {
            let files = if operation == "diff" { &files[..] } else { &files[1..] };
            let race = match &live {
                Some(live) => live.race(operation, files),
                None => Race::cached(&mut input.command(operation, files), files),
            };
            let job = json!({"operation": operation, "paths": files, "dtype": input.dtype, "step": input.step});
            let [numpy, torch] = match rivals.seconds(&job) {
                Some(times) => times.map(|theirs| format!("{:.2}", race.seconds / theirs)),
                None => ["-", "-"].map(String::from),
            };
            let (millis, to_cat) = (1e3 * race.seconds, race.seconds / race.cat_seconds);
            println!(
                "| {} | {operation} | {millis:.0} ms | {to_cat:.2} | {numpy} | {torch} | {:.0} MiB |",
                input.name, race.peak_mib
            );
        }
    }
}

impl Input {
    /// A reference, and a result that was rounded a little differently.
    fn write(&self, folder: &Path) -> [PathBuf; 2] {
        [("reference", 1.000_000_1), ("result", 1.0)].map(|(name, factor)| {
            let path = folder.join(name).with_extension(self.quantised.map_or("npy", |_| "gguf"));
            if let Some(quantised) = self.quantised {
                quantised.write(&path, if factor == 1.0 { 0.01 } else { 0.010_01 });
            } else {
                let shape = [self.bytes / (self.encode)(0.0).len() / COLUMNS, COLUMNS];
                fill(create(&path, self.descr, shape, self.is_fortran), self.bytes, |x| {
                    (self.encode)(x * factor)
                });
            }
            path
        })
    }

    fn command(&self, operation: &str, files: &[PathBuf]) -> Command {
        let mut command = Command::new(BINARY);
        match operation {
            "overview" => {
                command.args(["export", "--force", "-o"]).arg(files[0].with_extension("png"))
            }
            _ => command.arg(operation),
        };
        command.args(files).args(self.dtype.iter().flat_map(|dtype| ["--dtype", dtype]));
        command.args((self.step > 1).then(|| format!("--slice=:,::{}", self.step)));
        command
    }
}

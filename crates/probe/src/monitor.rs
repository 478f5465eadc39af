//! `TENSOR_TUI=monitor`: each breakpoint appends its tensors' figures, and goes on.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::{Value, json};
use tensor_tui_formats::internal::monitor::{INDEX, RECORDS, Record, VERSION_KEY};

use crate::per_process::PerProcess;
use crate::settings::output_folder;
use crate::site::Named;
use crate::{Stats, say};

/// Threads may append their visits out of order, so the last few records are looked at.
const LAST_RECORDS: u64 = 4096;

static STATE: PerProcess<Mutex<State>> = PerProcess::fresh();

#[derive(Default)]
enum State {
    #[default]
    Unopened,
    Open(Files),
    /// Nothing more is written, since records after a partial one would be misread.
    Failed,
}

/// It writes at once, so that a program that crashes at a visit has that visit on disk.
pub fn append(tag: &str, visit: u64, tensors: &[Named<'_>], complain: impl Fn(&crate::Error)) {
    let measure = |(name, tensor): &Named<'_>| {
        let stats = tensor.stats().inspect_err(&complain).ok()?;
        Some((if tensors.len() == 1 { tag.to_owned() } else { format!("{tag}.{name}") }, stats))
    };
    let measured: Vec<_> = tensors.iter().filter_map(measure).collect();
    let mut state = STATE.lock();
    let files = match std::mem::replace(&mut *state, State::Failed) {
        State::Unopened => Files::open(),
        State::Open(files) => Ok(files),
        State::Failed => return,
    };
    match files.and_then(|mut files| files.append(visit, measured).map(|()| files)) {
        Ok(files) => *state = State::Open(files),
        Err(error) => say(format!("the monitor has stopped: {error}")),
    }
}

struct Files {
    /// Its lock tells other processes that these files are in use.
    index: File,
    records: File,
    series_count: u32,
    /// Of the series of breakpoints.
    numbers: HashMap<String, u32>,
    /// The last step of an earlier job, since visits count from 1 again.
    offset: u64,
}

impl Files {
    /// In a subfolder if another process is writing to the folder.
    fn open() -> io::Result<Self> {
        let mut path = output_folder();
        let open = |path: PathBuf| File::options().read(true).append(true).create(true).open(path);
        loop {
            fs::create_dir_all(&path)?;
            let index = open(path.join(INDEX))?;
            // A file system with no locks is used as if it were free.
            if let Err(TryLockError::WouldBlock) = index.try_lock() {
                path.push(format!("pid-{}", crate::program::id()));
                continue;
            }
            let records = open(path.join(RECORDS))?;
            let mut files =
                Self { index, records, series_count: 0, numbers: HashMap::new(), offset: 0 };
            files.take_up()?;
            if files.offset > 0 {
                say(format!(
                    "the monitor carries on from step {} in {}",
                    files.offset + 1,
                    path.join(INDEX).display()
                ));
            }
            return Ok(files);
        }
    }

    /// Reads what an earlier job wrote. Only a line or a record that it left unfinished is cut.
    fn take_up(&mut self) -> io::Result<()> {
        let mut text = String::new();
        self.index.read_to_string(&mut text)?;
        let whole = &text[..text.rfind('\n').map_or(0, |last| last + 1)];
        let lines: Vec<Value> =
            whole.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let header = json!({ VERSION_KEY: 1 });
        let size = self.records.metadata()?.len();
        let is_new = size == 0 && header.to_string().starts_with(&text.replace(' ', ""));
        if !lines.first().map_or(is_new, |first| first[VERSION_KEY] == 1) {
            return Err(io::Error::other(format!(
                "{INDEX} is not a monitor's file of this version"
            )));
        }
        let count = size / Record::BYTES as u64;
        self.index.set_len(whole.len() as u64)?;
        self.records.set_len(count * Record::BYTES as u64)?;
        if lines.is_empty() {
            self.append_line(&header)?;
        }
        let mut first = count.saturating_sub(LAST_RECORDS);
        for line in &lines {
            if let Some(name) = line["name"].as_str().filter(|_| line["series"].is_u64()) {
                if line["kind"] == "breakpoint" {
                    self.numbers.insert(name.into(), self.series_count);
                }
                self.series_count += 1;
            } else if let Some((start, record)) =
                line["start"].as_u64().zip(line["record"].as_u64())
            {
                self.offset = start.saturating_sub(1);
                first = first.max(record);
            }
        }
        let mut last = Vec::new();
        self.records.seek(SeekFrom::Start(first.min(count) * Record::BYTES as u64))?;
        self.records.read_to_end(&mut last)?;
        let steps = last.as_chunks().0.iter().map(|bytes| Record::from_bytes(bytes).step.into());
        self.offset = steps.fold(self.offset, u64::max);
        self.append_line(&json!({ "start": self.offset + 1, "record": count }))
    }

    fn append_line(&mut self, line: &Value) -> io::Result<()> {
        self.index.write_all(format!("{line}\n").as_bytes())
    }

    fn append(&mut self, visit: u64, measured: Vec<(String, Stats)>) -> io::Result<()> {
        let step = u32::try_from(self.offset + visit).map_err(io::Error::other)?;
        let mut bytes = Vec::new();
        for (name, stats) in measured {
            if !self.numbers.contains_key(&name) {
                self.append_line(
                    &json!({ "series": self.series_count, "kind": "breakpoint", "name": name }),
                )?;
                self.numbers.insert(name.clone(), self.series_count);
                self.series_count += 1;
            }
            bytes.extend(record_of(step, self.numbers[&name], &stats).to_bytes());
        }
        self.records.write_all(&bytes)
    }
}

fn record_of(step: u32, series: u32, stats: &Stats) -> Record {
    let narrow = |value: f64| value.min(f32::MAX.into()) as f32;
    let ends = stats.min.iter().chain(&stats.max).filter_map(|end| end.value.to_f64());
    let mean = stats.mean.as_ref().and_then(|mean| mean.to_f64()).unwrap_or(0.0);
    Record {
        step,
        series,
        largest: match (stats.nan, stats.pos_inf) {
            (1.., _) => f32::NAN,
            (_, 1..) => f32::INFINITY,
            _ => narrow(ends.map(f64::abs).fold(0.0, f64::max)),
        },
        rms: narrow(mean.hypot(stats.std.unwrap_or(0.0))),
        non_finite: (stats.nan + stats.pos_inf + stats.neg_inf).try_into().unwrap_or(u32::MAX),
    }
}

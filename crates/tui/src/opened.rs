//! The shell command that opens the explorer at some place.

use std::path::PathBuf;

/// The paths and flags by which some tensors were opened. With no paths, they are the demo's.
#[derive(Debug, Clone, Default)]
pub struct Opened {
    pub paths: Vec<PathBuf>,
    /// Each flag and its value, which is empty for a switch.
    pub flags: Vec<(&'static str, String)>,
    /// A path that is spelled as one of these must be told from that command.
    pub command_names: Vec<String>,
}

impl Opened {
    /// For a command that may be run in another folder.
    pub fn absolute(&self) -> Self {
        let absolute = |path: &PathBuf| match std::path::absolute(path) {
            Ok(absolute) if path.exists() => absolute,
            _ => path.clone(),
        };
        let flag = |(flag, value): &(&'static str, String)| match *flag {
            "--order" | "--against" | "--map" | "--valid" => {
                (*flag, absolute(&value.into()).display().to_string())
            }
            _ => (*flag, value.clone()),
        };
        Self {
            paths: self.paths.iter().map(absolute).collect(),
            flags: self.flags.iter().map(flag).collect(),
            command_names: self.command_names.clone(),
        }
    }

    /// It runs `commands`, and puts the cursor at `index`.
    pub fn command(&self, commands: &[String], index: &[usize]) -> Result<String, String> {
        if self.paths.iter().any(|path| path.as_os_str() == "-")
            || self.flags.contains(&("--against", "-".into()))
        {
            return Err("standard input cannot be opened again".into());
        }
        let mut words = vec!["tensor-tui".to_owned()];
        for path in &self.paths {
            let path = path.to_str().ok_or("a path is not text, so it cannot be pasted")?;
            let is_mistakable =
                path.starts_with('-') || self.command_names.iter().any(|name| name == path);
            words.push(if is_mistakable { format!("./{path}") } else { path.into() });
        }
        words.extend(self.paths.is_empty().then(|| "demo".into()));
        let index = index.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        let flags = self.flags.iter().map(|(flag, value)| (*flag, value));
        let flags = flags.chain(commands.iter().map(|command| ("--do", command)));
        for (flag, value) in flags.chain((!index.is_empty()).then_some(("--at", &index))) {
            match value.starts_with('-') {
                true if flag == "-t" => words.push(format!("--tensor={value}")),
                true => words.push(format!("{flag}={value}")),
                false if ["--align", "--stack"].contains(&flag) => words.push(flag.into()),
                false => words.extend([flag.into(), value.clone()]),
            }
        }
        if words.iter().any(|word| crate::text::printable(word) != *word) {
            return Err("a name holds control characters, which are not safe to paste".into());
        }
        Ok(words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
    }
}

fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_digit() || c == ',') && !word.is_empty() {
        word.into()
    } else {
        shlex::try_quote(word).unwrap_or_default().into()
    }
}

//! A folder in which to run the command.

use std::path::PathBuf;

use serde_json::Value;

/// The example lexicon.
pub const SPANISH: &str = include_str!("../../../../examples/spanish.tsv");

pub struct Scratch(tempfile::TempDir);

/// What a finished command printed.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// A folder holding `files`, each a name and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The command with the arguments in `line`, which are quoted as in a shell.
    pub fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_fsinfer"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs `line` with `stdin` as its standard input.
    pub fn run(&self, line: &str, stdin: &str) -> Ran {
        let output = assert_cmd::Command::from_std(self.command(line)).write_stdin(stdin).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The standard output of `line`, which must succeed on `stdin`.
    #[track_caller]
    pub fn pipe(&self, line: &str, stdin: &str) -> String {
        let ran = self.run(line, stdin);
        assert_eq!(ran.status, 0, "fsinfer {line}: {ran:?}");
        ran.stdout
    }

    /// The standard output of `line`, which must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.pipe(line, "")
    }

    /// What `line --json` prints.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Checks that `line` ends with `status` and a message that has each of `words`.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, words: &[&str]) {
        let ran = self.run(line, "");
        assert!(
            ran.status == status && words.iter().all(|word| ran.stderr.contains(word)),
            "fsinfer {line}: {ran:?}"
        );
    }
}

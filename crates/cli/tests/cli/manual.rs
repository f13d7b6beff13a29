//! The manual's commands print what it says, and its generated reference is up to date.
//!
//! In a `console` block, a line `...` stands for any lines, and `[..]` for any text in a line.
//! `UPDATE=1 cargo test` rewrites the generated page.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use fsinfer::catalog::{self, OptionType};

use crate::scratch::Scratch;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<PathBuf> {
    let (mut pages, mut folders) = (vec![root().join("README.md")], vec![root().join("docs")]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            match path.extension() {
                None => folders.push(path),
                Some(extension) if extension == "md" => pages.push(path),
                Some(_) => {}
            }
        }
    }
    pages
}

/// Each command in the `console` blocks of `page`, with the lines that it should print.
fn sessions(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| !line.starts_with("```")) {
            match (line.strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => write!(command, "\n{line}").unwrap(),
                (None, last) => last.expect("a block starts with a command").1.push(line),
            }
        }
    }
    commands
}

fn line_matches(pattern: &str, line: &str) -> bool {
    match pattern.split_once("[..]") {
        None => pattern.trim_end() == line.trim_end(),
        Some((start, rest)) => line.strip_prefix(start).is_some_and(|tail| {
            (0..=tail.len()).filter_map(|at| tail.get(at..)).any(|tail| line_matches(rest, tail))
        }),
    }
}

fn lines_match(patterns: &[&str], lines: &[&str]) -> bool {
    match patterns {
        [] => lines.is_empty(),
        ["...", rest @ ..] => (0..=lines.len()).any(|skipped| lines_match(rest, &lines[skipped..])),
        [pattern, rest @ ..] => {
            !lines.is_empty() && line_matches(pattern, lines[0]) && lines_match(rest, &lines[1..])
        }
    }
}

#[cfg(unix)]
#[test]
fn commands_print_what_the_manual_says() {
    let programs = Path::new(env!("CARGO_BIN_EXE_fsinfer")).parent().unwrap();
    let search_path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut failures = String::new();
    for page in pages() {
        let scratch = Scratch::with(&[]);
        assert!(
            Command::new("cp")
                .arg("-R")
                .args([root().join("examples"), scratch.path("")])
                .status()
                .unwrap()
                .success()
        );
        for (command, expected) in sessions(&std::fs::read_to_string(&page).unwrap()) {
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &format!("exec 2>&1\n{command}")])
                .current_dir(scratch.path(""))
                .env("PATH", &search_path);
            let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
            if !lines_match(&expected, &printed.lines().collect::<Vec<_>>()) {
                writeln!(failures, "{}\n$ {command}\n{printed}", page.display()).unwrap();
            }
        }
    }
    assert!(failures.is_empty(), "these print something else:\n\n{failures}");
}

#[test]
fn links_lead_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = text.split('`').step_by(2).collect::<String>();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{} links to {target}", page.display());
        }
    }
}

fn option_reference() -> String {
    let mut page =
        "# Methods and their options\n\nThis page is generated from the catalog. In Python an option's \
                    name has underscores: `--max-states 9` is `max_states=9`.\n"
            .to_owned();
    for method in catalog::methods() {
        let kinds: Vec<String> = method.takes.iter().map(ToString::to_string).collect();
        write!(page, "\n## `{}`\n\n{} It takes {}.\n", method.name, method.summary(), kinds.join(" or "))
            .unwrap();
        for (index, option) in method.options().iter().enumerate() {
            if index == 0 {
                page.push_str("\n| Option | Values | Default | Meaning |\n|---|---|---|---|\n");
            }
            let values = match &option.value_type {
                OptionType::Flag => "flag".to_owned(),
                OptionType::Text => "text".to_owned(),
                OptionType::Choice(words) => words.join(", "),
                _ => option.range().unwrap_or("number".to_owned()),
            };
            let default = if option.default.is_null() {
                String::new()
            } else {
                option.default.to_string().replace('"', "")
            };
            writeln!(
                page,
                "| `{}` | {values} | {default} | {} |",
                option.flag(),
                option.help.replace('|', "\\|")
            )
            .unwrap();
        }
    }
    page
}

#[test]
fn the_option_reference_is_up_to_date() {
    let path = root().join("docs/options.md");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, option_reference()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == option_reference(), "run UPDATE=1 cargo test");
}

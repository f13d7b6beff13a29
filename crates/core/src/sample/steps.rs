//! Alignments as text: `p:F h:- x:K+S`.
//!
//! A step is its input symbols, a colon, and its output symbols. `+` joins symbols, and `-` stands
//! for none. A backslash makes the next character text, and `\s` is a space, so any symbol fits.

use super::{Column, Sample, Step};
use crate::symbols::{Alphabet, Form, Interner, Spelling, Split, Strings, Symbol};

/// The text of the alignment `steps` of `input` with `output`, over the given alphabets.
pub fn write_alignment(
    steps: &[Step],
    input: (&[Symbol], &Alphabet),
    output: (&[Symbol], &Alphabet),
) -> String {
    let mut text = String::new();
    let mut sides = [input, output];
    for step in steps {
        for ((symbols, alphabet), (len, end)) in
            sides.iter_mut().zip([(step.inputs, ':'), (step.outputs, ' ')])
        {
            let (chunk, rest) = symbols.split_at(len as usize);
            *symbols = rest;
            if chunk.is_empty() {
                text.push('-');
            }
            for (index, &symbol) in chunk.iter().enumerate() {
                if index > 0 {
                    text.push('+');
                }
                escape(alphabet.name(symbol), &mut text);
            }
            text.push(end);
        }
    }
    text.pop();
    text
}

fn escape(name: &str, text: &mut String) {
    for letter in name.chars() {
        match letter {
            ' ' => text.push_str("\\s"),
            '\\' | ':' | '+' => text.extend(['\\', letter]),
            '-' if name.len() == 1 => text.push_str("\\-"),
            _ => text.push(letter),
        }
    }
}

/// The names on each side of one step.
fn parse_step(token: &str) -> Option<[Vec<String>; 2]> {
    let mut sides = [Vec::new(), Vec::new()];
    let (mut side, mut name, mut escaped) = (0, String::new(), false);
    let mut letters = token.chars().chain([':']);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => {
                name.push(letters.next().map(|next| if next == 's' { ' ' } else { next })?);
                escaped = true;
            }
            ':' | '+' if name.is_empty() => return None,
            ':' | '+' => {
                let names = sides.get_mut(side)?;
                let name = std::mem::take(&mut name);
                if std::mem::take(&mut escaped) || name != "-" {
                    names.push(name);
                }
                side += usize::from(letter == ':');
            }
            _ => name.push(letter),
        }
    }
    (side == 2 && sides.iter().any(|names| !names.is_empty())).then_some(sides)
}

/// Whether `rows` are alignments. Events can be called `open:200`, so unless pairs are `expected`
/// some step must have an empty side.
pub(super) fn resemble_alignments(rows: &[&str], expected: bool) -> bool {
    let steps: Option<Vec<_>> =
        rows.iter().flat_map(|row| row.split_ascii_whitespace()).map(parse_step).collect();
    steps.is_some_and(|steps| steps.iter().any(|sides| expected || sides.iter().any(Vec::is_empty)))
}

/// Collects aligned pairs into a sample.
#[derive(Default)]
pub(super) struct Reader {
    sides: [(Interner, Strings); 2],
    steps: Strings<Step>,
}

impl Reader {
    /// Adds the pair that `text` aligns.
    pub fn push(&mut self, text: &str) -> Result<(), String> {
        let parse = |token| {
            parse_step(token).ok_or_else(|| format!("{token:?} is not a step; write it as a:x, a:- or -:x"))
        };
        let steps = text.split_ascii_whitespace().map(parse).collect::<Result<Vec<_>, _>>()?;
        for (side, (interner, strings)) in self.sides.iter_mut().enumerate() {
            let names = steps.iter().flat_map(|step| &step[side]);
            strings.push_with(|symbols| symbols.extend(names.map(|name| interner.intern(name))));
        }
        let lengths = steps
            .iter()
            .map(|[inputs, outputs]| Step { inputs: inputs.len() as u32, outputs: outputs.len() as u32 });
        self.steps.push_with(|all| all.extend(lengths));
        Ok(())
    }

    /// The sample. For each side: the split that the user gave, and whether its text had spaces.
    pub fn finish(self, given: [Option<Split>; 2], spaced: [bool; 2]) -> Sample {
        let mut columns = self.sides.into_iter().zip(given).zip(spaced).map(
            |(((interner, mut strings), given), spaced)| {
                let alphabet = interner.finish_with(&mut strings);
                let decomposed = alphabet.names().all(|name| Form::Nfd.apply(name) == name);
                let split = given.unwrap_or_else(|| match Split::suiting(&alphabet) {
                    Split::Chars if spaced && alphabet.get(" ").is_none() => Split::Spaces,
                    split => split,
                });
                let form = if decomposed { Form::Nfd } else { Form::Nfc };
                Column { spelling: Spelling { alphabet, split, form, printed: Form::Nfc }, strings }
            },
        );
        let inputs = columns.next().unwrap_or_default();
        Sample { outputs: columns.next(), alignments: Some(self.steps), ..Sample::of(inputs) }
    }
}

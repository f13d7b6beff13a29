//! Adding the words that a dictionary lacks.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::EntryStyle;
use crate::machine::Direction;
use crate::model::{ApplyOptions, Lexicon, Outcome};
use crate::sample::read::{Document, ReadOptions, Role, lines_with_ends, read_examples};
use crate::symbols::Form;
use crate::{Error, Model, Result};

/// A dictionary with its missing words added.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extension {
    /// The whole dictionary. Its own lines are unchanged, and if it was sorted it still is.
    pub text: String,
    /// The new rows alone, in the order of the words.
    pub rows: Vec<String>,
    /// For each missing word, its place in the list and what the model said. A word that has no
    /// predictions was not added, and its remark says why.
    pub outcomes: Vec<(usize, Outcome)>,
}

/// Adds to `dictionary`, in its own style, each of `words` that it lacks. A word that it lists in
/// another case gets the listed pronunciations.
pub fn extend(
    model: &Model,
    dictionary: &Document,
    words: &[impl AsRef<str> + Sync],
    options: &ApplyOptions,
    reading: &ReadOptions,
) -> Result<Extension> {
    EntryStyle::check(model)?;
    let file = read_examples(model, dictionary, reading)?;
    if !file.layout.has(Role::Input) || !file.layout.has(Role::Output) {
        return Err(Error::Data(format!(
            "{} is no dictionary; each row should be a word and its phones",
            dictionary.name
        )));
    }
    let lexicon = Lexicon::of(model, &file.rows, Direction::Forward);
    let options = ApplyOptions { lexicon: Some(&lexicon), ..*options };
    model.check(&options)?;
    let line_end = ["\r\n", "\n", "\r"].into_iter().find(|end| dictionary.text.contains(end)).unwrap_or("\n");
    let lines: Vec<&str> = lines_with_ends(&dictionary.text).collect();
    let style = EntryStyle::of(&file, &lines);

    let rows = Vec::from_iter(file.rows.iter());
    let mut known: FxHashSet<_> = rows.iter().map(|row| Form::Nfc.apply(&row.input)).collect();
    let word = |place: usize| words[place].as_ref();
    let missing: Vec<usize> = (0..words.len())
        .filter(|&place| !word(place).is_empty() && known.insert(Form::Nfc.apply(word(place))))
        .collect();
    let outcomes = missing.par_iter().map(|&place| (place, model.apply_with(word(place), "", &options)));
    let mut extension = Extension { outcomes: outcomes.collect(), ..Extension::default() };

    // Each new row goes before a line of the dictionary: the next in order, or its end.
    let is_sorted = rows.len() > 1 && rows.is_sorted_by_key(|row| &row.input);
    let mut additions = Vec::new();
    for (place, outcome) in &mut extension.outcomes {
        let word = word(*place);
        let next = is_sorted.then(|| rows.get(rows.partition_point(|row| &*row.input < word))).flatten();
        let order = (next.map_or(lines.len(), |row| row.line - 1), if is_sorted { word } else { "" });
        additions.extend(style.rows(model, word, outcome).into_iter().map(|row| (order, row)));
    }
    extension.rows = additions.iter().map(|(_, row)| row.clone()).collect();
    additions.sort_by_key(|&(order, _)| order);
    let mut additions = additions.iter().peekable();
    for (index, line) in lines.iter().chain([&""]).enumerate() {
        while let Some((_, row)) = additions.next_if(|((before, _), _)| *before == index) {
            let unfinished = !extension.text.is_empty() && !extension.text.ends_with(['\n', '\r']);
            extension.text.extend([if unfinished { line_end } else { "" }, row, line_end]);
        }
        extension.text.push_str(line);
    }
    Ok(extension)
}

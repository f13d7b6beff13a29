//! From rows of text to a sample of symbols.

use super::layout::{Role, Row};
use super::rows::Rows;
use super::{ReadOptions, Reading, counted, splits};
use crate::sample::{Classes, Column, DataKind, Labels, Origin, Sample, steps};
use crate::symbols::{Form, Split};
use crate::{Error, Result};

/// The most distinct symbols on one side of a sample.
const MAX_ALPHABET: usize = 1_000_000;

pub(super) fn sample(mut files: Vec<Rows>, options: &ReadOptions) -> Result<Reading> {
    let Some(first) = files.first() else { return Err(Error::Usage("name a file of examples".into())) };
    let (kind, layout) = (first.kind, first.layout.clone());
    let is_aligned = |file: &Rows| file.layout.has(Role::Alignment);
    if let Some(other) = files.iter().find(|file| file.kind != kind || is_aligned(file) != is_aligned(first))
    {
        return Err(Error::Data(format!(
            "{} holds {kind}, but {} holds {}; learn from files of one kind, or say what they hold with --columns",
            first.source.name,
            other.source.name,
            if other.kind == kind { "pairs aligned otherwise".to_owned() } else { other.kind.to_string() }
        )));
    }
    if let Some(file) = files.iter().find(|file| !(1e-9..=1e9).contains(&file.source.weight)) {
        return Err(Error::Usage(format!("the weight of {} must be from 1e-9 to 1e9", file.source.name)));
    }
    let fixed = common_split(&mut files);
    let rows = || files.iter().flat_map(|file| &file.rows);
    let inputs = || rows().map(|row| &*row.input);
    let outputs = || rows().map(|row| &*row.output);
    let tags = || rows().map(|row| &*row.tag);

    let are_steps = || kind == DataKind::Pairs && splits::are_steps(inputs().zip(outputs()));
    let input_split = options.input_symbols.clone().or(fixed.clone());
    let recognised = |split| if split == Split::Chars && are_steps() { Split::Spaces } else { split };
    let input_split = input_split.unwrap_or_else(|| recognised(splits::recognise(inputs(), None)));
    let output_split = || {
        let given = options.output_symbols.clone().or(fixed.clone());
        given.unwrap_or_else(|| recognised(splits::recognise(outputs(), Some(&inputs().collect::<Vec<_>>()))))
    };
    let mut sample = match kind {
        _ if layout.has(Role::Alignment) => aligned(&files, options)?,
        DataKind::Unlabelled | DataKind::Labelled => Sample::of(Column::new(inputs(), input_split)),
        DataKind::Pairs | DataKind::Conditioned => {
            let (inputs, outputs) =
                rayon::join(|| Column::new(inputs(), input_split), || Column::new(outputs(), output_split()));
            Sample { outputs: Some(outputs), ..Sample::of(inputs) }
        }
    };
    if kind == DataKind::Conditioned {
        sample.features = Some(Column::new(tags(), splits::of_features(tags())));
    }
    if kind == DataKind::Labelled {
        let classes = Classes::of(tags());
        let of =
            tags().map(|label| classes.get(label).expect("the classes came from these labels")).collect();
        sample.labels = Some(Labels { classes, of });
    }
    sample.counts = rows().map(|row| row.count).collect();
    sample.origins = (0..)
        .zip(&files)
        .flat_map(|(source, file)| file.rows.iter().map(move |row| Origin { source, line: row.line as u32 }))
        .collect();
    sample.sources = files.iter().map(|file| file.source.clone()).collect();
    sample.layout = Some(layout);
    check_alphabets(&sample)?;
    let notes = summary(&files, &sample);
    Ok(Reading { sample, notes })
}

/// The split that the files' formats fix, after rewriting any that fix another.
fn common_split(files: &mut [Rows]) -> Option<Split> {
    let fixed = || files.iter().filter_map(|file| file.split.clone());
    let split = fixed().find(|split| *split != Split::Spaces).or_else(|| fixed().next())?;
    for file in files {
        let own = file.split.clone();
        let own = own.unwrap_or_else(|| splits::recognise(file.rows.iter().map(|row| &*row.input), None));
        file.rows.iter_mut().for_each(|row| respell(row, &own, [&split, &split]));
    }
    Some(split)
}

/// Rewrites the sides of `row`, whose symbols are separated by `from`, for the splits `to`.
pub(super) fn respell(row: &mut Row, from: &Split, to: [&Split; 2]) {
    for (text, to) in [&mut row.input, &mut row.output].into_iter().zip(to).filter(|(_, to)| *to != from) {
        let mut names = Vec::new();
        from.each(text, Form::Nfc, |name| names.push(name.to_owned()));
        // Longer names would fall apart into characters; left as they are, they stay unknown.
        if *to != Split::Chars || names.iter().all(|name| name.chars().count() == 1) {
            *text = names.join(to.joiner()).into();
        }
    }
}

fn aligned(files: &[Rows], options: &ReadOptions) -> Result<Sample> {
    let mut reader = steps::Reader::default();
    for file in files {
        for row in &file.rows {
            reader.push(&row.tag).map_err(|cause| Error::at(&file.source.name, row.line, cause))?;
        }
    }
    let first = |side: fn(&Row) -> bool| files.iter().flat_map(|file| &file.rows).any(side);
    let spaced = [first(|row| row.input.contains(' ')), first(|row| row.output.contains(' '))];
    Ok(reader.finish([options.input_symbols.clone(), options.output_symbols.clone()], spaced))
}

fn check_alphabets(sample: &Sample) -> Result<()> {
    let sides = [Some(&sample.inputs), sample.outputs.as_ref(), sample.features.as_ref()];
    match sides.into_iter().flatten().map(|column| column.alphabet().len()).find(|&len| len > MAX_ALPHABET) {
        None => Ok(()),
        Some(len) => Err(Error::Limit(format!(
            "{} has {len} distinct symbols, and the limit is {MAX_ALPHABET}; check how its strings split, \
             with --input-symbols and --output-symbols",
            sample.sources[0].name
        ))),
    }
}

fn summary(files: &[Rows], sample: &Sample) -> Vec<String> {
    let mut notes = Vec::new();
    for file in files {
        let Rows { source, layout, kind, rows, .. } = file;
        let with_counts = if layout.has(Role::Count) { ", with counts" } else { "" };
        let count = match rows.len() {
            1 => kind.to_string().replacen("strings", "string", 1).replacen("pairs", "pair", 1),
            _ => kind.to_string(),
        };
        notes.push(format!(
            "read {} {count} from {} ({}{with_counts})",
            rows.len(),
            source.name,
            layout.format
        ));
        notes.extend(file.notes.iter().map(|note| format!("{}: {note}", source.name)));
    }
    let side = |name: &str, column: &Column| {
        format!("{name} are {} ({} distinct)", column.spelling.split, column.alphabet().len())
    };
    notes.push(match (&sample.outputs, &sample.labels) {
        (Some(outputs), _) => format!("{}; {}", side("inputs", &sample.inputs), side("outputs", outputs)),
        (None, Some(Labels { classes: Classes::Named(names), .. })) => {
            format!("{}; {}", side("strings", &sample.inputs), counted(names.len(), "label"))
        }
        (None, _) => side("strings", &sample.inputs),
    });
    notes
}

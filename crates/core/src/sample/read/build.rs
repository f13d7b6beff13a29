//! From rows of text to a sample of symbols.

use super::{ReadOptions, Reading, Role, Row, RowList, Rows, counted, splits};
use crate::sample::texts::Texts;
use crate::sample::{Classes, Column, DataKind, Labels, Origin, Sample, steps};
use crate::symbols::{Form, Split};
use crate::{Error, Result, file};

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
    let mut notes: Vec<String> = files.iter().flat_map(summary).collect();
    let from_steps = layout.has(Role::Alignment).then(|| aligned(&files, options)).transpose()?;
    let sources: Vec<_> = files.iter().map(|file| file.source.clone()).collect();
    let mut origins = Vec::new();
    for (source, file) in (0..).zip(&files) {
        origins.extend(file.rows.lines.iter().map(|&line| Origin { source, line }));
    }
    let rows = joined(files)?;
    let symbols = from_steps.or_else(|| cut(&rows, kind, fixed, options)).ok_or_else(|| {
        Error::Limit(format!(
            "{} has over {MAX_ALPHABET} distinct symbols, which is the limit; check how its strings split, \
             with --input-symbols and --output-symbols",
            sources[0].name
        ))
    })?;
    let sample = Sample { counts: rows.counts, origins, sources, layout: Some(layout), ..symbols };
    notes.push(symbols_summary(&sample));
    Ok(Reading { sample, notes })
}

/// The rows of all `files`, in order.
fn joined(files: Vec<Rows>) -> Result<RowList> {
    let bytes =
        |rows: &RowList| rows.inputs.joined().len() + rows.outputs.joined().len() + rows.tags.joined().len();
    file::check_size(files.iter().map(|file| bytes(&file.rows) as u64).sum(), "the text of all the files")?;
    let lists = files.into_iter().map(|file| file.rows);
    let append = |mut all: RowList, more: RowList| {
        all.extend(more.iter());
        all
    };
    Ok(lists.reduce(append).unwrap_or_default())
}

/// The symbols and labels of `rows`, unless a side has too many. Their format may have `fixed` what
/// separates symbols.
fn cut(rows: &RowList, kind: DataKind, fixed: Option<Split>, options: &ReadOptions) -> Option<Sample> {
    let column = |texts, split| Column::cut(texts, split, Form::Nfc, MAX_ALPHABET);
    let RowList { inputs, outputs, tags, .. } = rows;
    let side = |texts, facing, given: &Option<Split>| {
        let recognised = || match splits::recognise(texts, facing) {
            Split::Chars if kind == DataKind::Pairs && splits::are_steps(inputs, outputs) => Split::Spaces,
            split => split,
        };
        column(texts, given.clone().or(fixed.clone()).unwrap_or_else(recognised))
    };
    let input_side = || side(inputs, None, &options.input_symbols);
    let (inputs, outputs) = match kind {
        DataKind::Unlabelled | DataKind::Labelled => (input_side()?, None),
        DataKind::Pairs | DataKind::Conditioned => {
            let sides = rayon::join(input_side, || side(outputs, Some(inputs), &options.output_symbols));
            (sides.0?, Some(sides.1?))
        }
    };
    let features = match kind {
        DataKind::Conditioned => Some(column(tags, splits::of_features(tags))?),
        _ => None,
    };
    let labels = (kind == DataKind::Labelled).then(|| Labels::read(tags.iter()));
    Some(Sample { inputs, outputs, features, labels, ..Sample::default() })
}

/// The split that the files' formats fix, after rewriting any that fix another.
fn common_split(files: &mut [Rows]) -> Option<Split> {
    let fixed = || files.iter().filter_map(|file| file.split.clone());
    let split = fixed().find(|split| *split != Split::Spaces).or_else(|| fixed().next())?;
    for file in files {
        let own = file.split.clone().unwrap_or_else(|| splits::recognise(&file.rows.inputs, None));
        respell_all(&mut file.rows, &own, [&split, &split]);
    }
    Some(split)
}

/// As [`respell`], for every row.
pub(super) fn respell_all(rows: &mut RowList, from: &Split, to: [&Split; 2]) {
    if to != [from, from] {
        *rows = rows.iter().map(|row| respell(row, from, to)).collect();
    }
}

/// `row`, whose symbols are separated by `from`, with its sides rewritten for the splits `to`.
pub(super) fn respell<'a>(mut row: Row<'a>, from: &Split, to: [&Split; 2]) -> Row<'a> {
    for (text, to) in [&mut row.input, &mut row.output].into_iter().zip(to).filter(|(_, to)| *to != from) {
        let names = from.names(text, Form::Nfc);
        // Longer names would fall apart into characters; left as they are, they stay unknown.
        if *to != Split::Chars || names.iter().all(|name| name.chars().count() == 1) {
            *text = names.join(to.joiner()).into();
        }
    }
    row
}

fn aligned(files: &[Rows], options: &ReadOptions) -> Result<Sample> {
    let mut reader = steps::Reader::default();
    for file in files {
        for row in file.rows.iter() {
            reader.push(&row.tag).map_err(|cause| Error::at(&file.source.name, row.line, cause))?;
        }
    }
    let any = |side: fn(&RowList) -> &Texts| files.iter().any(|file| side(&file.rows).joined().contains(' '));
    let spaced = [any(|rows| &rows.inputs), any(|rows| &rows.outputs)];
    Ok(reader.finish([options.input_symbols.clone(), options.output_symbols.clone()], spaced))
}

/// What was read from `file`, and what was assumed.
fn summary(file: &Rows) -> Vec<String> {
    let Rows { source, layout, kind, rows, notes, .. } = file;
    let with_counts = if layout.has(Role::Count) { ", with counts" } else { "" };
    let noun = match rows.len() {
        1 => kind.to_string().replacen("strings", "string", 1).replacen("pairs", "pair", 1),
        _ => kind.to_string(),
    };
    let read = format!("read {} {noun} from {} ({}{with_counts})", rows.len(), source.name, layout.format);
    std::iter::once(read).chain(notes.iter().map(|note| format!("{}: {note}", source.name))).collect()
}

fn symbols_summary(sample: &Sample) -> String {
    let side = |name: &str, column: &Column| {
        format!("{name} are {} ({} distinct)", column.spelling.split, column.alphabet().len())
    };
    match (&sample.outputs, &sample.labels) {
        (Some(outputs), _) => format!("{}; {}", side("inputs", &sample.inputs), side("outputs", outputs)),
        (None, Some(Labels { classes: Classes::Named(names), .. })) => {
            format!("{}; {}", side("strings", &sample.inputs), counted(names.len(), "label"))
        }
        (None, _) => side("strings", &sample.inputs),
    }
}

//! Rows whose labels disagree with other rows, or with a model.

use serde_json::json;

use super::labelled::{class_of, has_named_classes};
use crate::machine::{Answer, Query};
use crate::merge::PrefixTree;
use crate::sample::Class;
use crate::{Model, Sample};

/// The most rows that the summary names.
const NAMED: usize = 10;

/// One row for each distinct string: one that has its commonest label, in the order of the strings.
pub(crate) fn majority_rows(sample: &Sample) -> Vec<usize> {
    let ends = PrefixTree::new(&sample.inputs.strings).ends;
    let key = |&row: &usize| (ends[row], class_of(sample, row));
    let mut rows: Vec<usize> = (0..sample.len()).collect();
    rows.sort_unstable_by_key(key);
    let commonest = |same_string: &[usize]| {
        let votes = |same: &[usize]| (same.iter().map(|&row| sample.weight(row)).sum::<f64>(), same[0]);
        let tallies = same_string.chunk_by(|a, b| key(a) == key(b)).map(votes);
        tallies.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    };
    rows.chunk_by(|&a, &b| ends[a] == ends[b]).filter_map(commonest).collect()
}

/// The class that `model` gives each row, if any.
pub(crate) fn predicted(model: &Model, sample: &Sample) -> impl Iterator<Item = Option<Class>> {
    sample.inputs.strings.iter().map(|input| {
        match model.machine().answer(&Query { input, ..Query::default() }, model.signature()) {
            Answer::Class(class) => Some(class),
            _ => (!has_named_classes(sample)).then_some(Class::REJECT),
        }
    })
}

/// The rows whose labels `model` contradicts.
pub(super) fn contradicted(model: &Model, sample: &Sample) -> Vec<usize> {
    let rows = predicted(model, sample).enumerate();
    rows.filter(|&(row, class)| class != Some(class_of(sample, row))).map(|wrong| wrong.0).collect()
}

/// Records the rows whose labels `model` contradicts, if there are any.
pub(crate) fn list_suspects(model: &mut Model, sample: &Sample) {
    let rows = contradicted(model, sample);
    if rows.is_empty() {
        return;
    }
    let lines: Vec<u32> = rows.iter().map(|&row| sample.origins[row].line).collect();
    model.fact("suspect_lines", lines);
    if sample.sources.len() > 1 {
        let files = rows.iter().map(|&row| &sample.sources[sample.origins[row].source as usize].name);
        model.fact("suspect_files", json!(files.collect::<Vec<_>>()));
    }
    match rows.len() {
        1 => model.note(format!("the label at {} is probably wrong", sample.place(&rows))),
        count @ ..=NAMED => model.note(format!("{count} labels are probably wrong: {}", sample.place(&rows))),
        count => model.note(format!(
            "{count} labels are probably wrong, first {}; `show --json` lists all as suspect_lines",
            sample.place(&rows[..NAMED])
        )),
    }
}

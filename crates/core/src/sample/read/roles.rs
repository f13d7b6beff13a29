//! What each column of a table holds: by the user's word, by its header, or by its content.

use rustc_hash::FxHashSet;

use super::header::role_named;
use super::layout::Role::{self, Alignment, Case, Count, Event, Features, Input, Label, Output, Skip};
use super::layout::{Format, kind_of};
use super::recognise::{Hints, share};
use super::table::Cells;
use super::{ReadOptions, cells};
use crate::sample::labels::two_way;
use crate::sample::{DataKind, steps};

/// Why the columns have no roles.
pub(super) enum Unassigned {
    /// `--columns` is wrong.
    Option(String),
    /// The file does not show them.
    Unclear(String),
}

/// The cells of one column that decisions rest on.
struct Cut<'a>(Vec<&'a str>);

impl<'a> Cut<'a> {
    fn of(rows: &'a [Cells], index: usize) -> Self {
        Self(rows.iter().filter_map(|row| row.get(index)).map(|cell| &**cell).collect())
    }

    /// Whether nearly all cells pass, so that one bad cell is an error and not another format.
    fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        share(&self.0, |cell| test(cell)) > 0.9
    }

    fn distinct(&self) -> usize {
        self.0.iter().collect::<FxHashSet<_>>().len()
    }

    fn is_two_way(&self) -> bool {
        self.mostly(|cell| two_way(cell).is_some())
    }

    fn is_numeric(&self) -> bool {
        let filled = self.0.iter().filter(|cell| !cell.is_empty());
        share(filled, |cell| cells::number(cell).is_some()) > 0.6
    }

    /// Whether the cells number the rows, as a data frame's index does.
    fn is_index(&self) -> bool {
        let numbers: Option<Vec<u64>> = self.0.iter().map(|cell| cell.parse().ok()).collect();
        numbers
            .is_some_and(|numbers| numbers.len() > 1 && numbers[0] <= 1 && numbers.is_sorted_by(|a, b| a < b))
    }
}

/// The role of each of `width` columns. Doubtful choices are added to `notes`.
pub(super) fn assign(
    header: &[String],
    rows: &[Cells],
    width: usize,
    hints: Hints,
    notes: &mut Vec<String>,
) -> Result<Vec<Role>, Unassigned> {
    let options = hints.options;
    let column = |index| Cut::of(rows, index);
    let mut picked: Vec<usize> = (0..width).collect();
    if let Some(spec) = &options.columns {
        match from_option(spec, header, width).map_err(Unassigned::Option)? {
            Choice::Roles(roles) => return Ok(roles),
            Choice::Columns(columns) => picked = columns,
        }
    } else if let Some(roles) = by_name(header, rows, options).or_else(|| as_trained(rows, width, hints)) {
        note_unused(&roles, header, notes);
        return Ok(roles);
    } else if width > 2 {
        picked.retain(|&index| column(index).0.iter().any(|cell| !cell.is_empty()));
        if picked.len() > 2 && column(picked[0]).is_index() {
            picked.remove(0);
        }
    }
    let columns: Vec<Cut> = picked.iter().map(|&index| column(index)).collect();
    let found = by_content(&columns, options, notes).ok_or_else(|| {
        Unassigned::Unclear(format!(
            "it is not clear what the {} columns hold; give each a role, as in --columns input,output,skip \
             (the roles are {})",
            picked.len(),
            Role::NAMES.join(", ")
        ))
    })?;
    let mut roles = vec![Skip; width];
    for (index, role) in picked.into_iter().zip(found) {
        roles[index] = role;
    }
    if options.columns.is_none() {
        let is_misnamed = |(name, role): (&String, &Role)| {
            role_named(name) == Some(Count) && name.len() > 1 && *role == Output
        };
        if header.iter().zip(&roles).any(is_misnamed) {
            let cause =
                "the header names counts, but no outputs; add that column, or give roles with --columns";
            return Err(Unassigned::Unclear(cause.to_owned()));
        }
        note_unused(&roles, header, notes);
    }
    Ok(roles)
}

fn note_unused(roles: &[Role], header: &[String], notes: &mut Vec<String>) {
    let name = |index: usize| match header.get(index) {
        Some(name) if !name.is_empty() => format!("{name:?}"),
        _ => (index + 1).to_string(),
    };
    let unused: Vec<String> = (0..roles.len()).filter(|&index| roles[index] == Skip).map(name).collect();
    if !unused.is_empty() {
        notes.push(format!("columns not used: {}; --columns gives them roles", unused.join(", ")));
    }
}

enum Choice {
    Roles(Vec<Role>),
    Columns(Vec<usize>),
}

fn from_option(spec: &str, header: &[String], width: usize) -> Result<Choice, String> {
    let items: Vec<&str> = spec.split(',').map(str::trim).collect();
    let find = |name: &str| {
        let by_number = name.parse::<usize>().ok().filter(|number| (1..=width).contains(number));
        let found =
            header.iter().position(|cell| cell.eq_ignore_ascii_case(name)).or(by_number.map(|n| n - 1));
        found.ok_or_else(|| match header {
            [] => format!(
                "{name:?} is no role ({}) and no column number from 1 to {width}",
                Role::NAMES.join(", ")
            ),
            _ => format!("there is no column {name:?}; the header has {}", header.join(", ")),
        })
    };
    let role = |name: &str| if matches!(name, "-" | "_" | "") { Ok(Skip) } else { name.parse::<Role>() };
    let mut roles = vec![Skip; width];
    if let Some(pairs) = items.iter().map(|item| item.split_once('=')).collect::<Option<Vec<_>>>() {
        for (name, column) in pairs {
            roles[find(column.trim())?] = role(name.trim())?;
        }
    } else if let Ok(listed) = items.iter().map(|item| role(item)).collect::<Result<Vec<_>, _>>() {
        let named = |item: &str| header.iter().position(|cell| cell.eq_ignore_ascii_case(item));
        let places: Option<Vec<usize>> = items.iter().map(|item| named(item)).collect();
        roles.resize(width.max(listed.len()), Skip);
        // Roles that are also the header's names mean those columns, unless every column is listed.
        let places = places.filter(|_| listed.len() < width).unwrap_or_else(|| (0..listed.len()).collect());
        places.into_iter().zip(listed).for_each(|(index, role)| roles[index] = role);
    } else {
        return items.iter().map(|item| find(item)).collect::<Result<_, _>>().map(Choice::Columns);
    }
    is_usable(&roles).then_some(Choice::Roles(roles)).ok_or_else(|| {
        "name one input, or a case and an event; then at most one output, one count, and one of label, \
         features and alignment"
            .to_owned()
    })
}

fn is_usable(roles: &[Role]) -> bool {
    let count = |among: &[Role]| roles.iter().filter(|role| among.contains(role)).count();
    let has_input = match count(&[Case]) {
        0 => count(&[Input]) == 1 && count(&[Event]) == 0 || count(&[Input, Alignment]) == 1,
        _ => count(&[Event]) >= 1 && count(&[Input, Features, Alignment, Count]) == 0,
    };
    has_input
        && count(&[Output, Label]) <= 1
        && count(&[Label, Features, Alignment]) <= 1
        && count(&[Count]) <= 1
}

fn by_name(header: &[String], rows: &[Cells], options: &ReadOptions) -> Option<Vec<Role>> {
    let mut roles: Vec<Role> = header.iter().map(|cell| role_named(cell).unwrap_or(Skip)).collect();
    let repeats = |index: usize| Cut::of(rows, index).distinct() < rows.len();
    let rename =
        |roles: &mut [Role], from, to| roles.iter_mut().filter(|role| **role == from).for_each(|r| *r = to);
    if roles.contains(&Event) && !roles.contains(&Case) {
        rename(&mut roles, Input, Case);
    }
    let cases: Vec<usize> = (0..roles.len()).filter(|&index| roles[index] == Case).collect();
    let is_log = match cases.iter().find(|&&index| repeats(index)) {
        None => roles.contains(&Event) && !cases.is_empty(),
        Some(_) => roles.contains(&Event) || roles.contains(&Input),
    };
    if is_log {
        // Beside a proper case or event column, one that only numbers the rows is not a second one.
        for role in [Case, Event] {
            let columns: Vec<usize> = (0..roles.len()).filter(|&index| roles[index] == role).collect();
            if columns.iter().any(|&index| repeats(index)) {
                let is_serial = |index: usize| !repeats(index) && Cut::of(rows, index).is_numeric();
                columns.into_iter().filter(|&index| is_serial(index)).for_each(|index| roles[index] = Skip);
            }
        }
        let input_role = if roles.contains(&Event) { Skip } else { Event };
        rename(&mut roles, Input, input_role);
        rename(&mut roles, Count, Skip);
        // A column such as "type" labels traces only if it never changes within one.
        let case = roles.iter().position(|&role| role == Case)?;
        for (index, role) in roles.iter_mut().enumerate() {
            let labelled = rows.iter().filter_map(|row| Some((row.get(case)?, row.get(index)?)));
            let pairs: FxHashSet<_> = labelled.filter(|(_, label)| !label.is_empty()).collect();
            let varies = pairs.len() > pairs.iter().map(|pair| pair.0).collect::<FxHashSet<_>>().len();
            let unwanted = |kind| !options.allows(kind);
            if *role == Label && (varies || unwanted(DataKind::Labelled))
                || *role == Output && unwanted(DataKind::Pairs)
            {
                *role = Skip;
            }
        }
    } else {
        rename(&mut roles, Case, Skip);
        // An unknown name may be the other side of a pair, which only the content can show.
        let unknown = header.iter().any(|cell| !cell.is_empty() && role_named(cell).is_none());
        if unknown && kind_of(&roles) == DataKind::Unlabelled || !roles.contains(&Input) {
            return None;
        }
    }
    (is_usable(&roles) && options.allows(kind_of(&roles))).then_some(roles)
}

/// The roles in a model's training table, if this one is as wide and has its labels in that place.
fn as_trained(rows: &[Cells], width: usize, hints: Hints) -> Option<Vec<Role>> {
    let roles = &hints.trained.filter(|layout| layout.is_table() && layout.columns.len() == width)?.columns;
    let two_way_at =
        |role| roles.iter().position(|&r| r == role).is_some_and(|at| Cut::of(rows, at).is_two_way());
    let labels_moved = roles.contains(&Label) && two_way_at(Input) && !two_way_at(Label);
    let labels_added = kind_of(roles) == DataKind::Unlabelled && two_way_at(Count);
    (!labels_moved && !labels_added).then(|| roles.clone())
}

fn by_content(columns: &[Cut], options: &ReadOptions, notes: &mut Vec<String>) -> Option<Vec<Role>> {
    if options.format == Some(Format::Events) {
        return (columns.len() == 2).then(|| vec![Case, Event]);
    }
    Some(match columns {
        [_] => vec![Input],
        [first, second]
            if second.is_numeric() && steps::resemble_alignments(&first.0, options.needs_pairs()) =>
        {
            vec![Alignment, Count]
        }
        [first, second] => of_two(first, second, options, notes).to_vec(),
        [_, _, third] if steps::resemble_alignments(&third.0, true) => vec![Input, Output, Alignment],
        [_, _, third] if third.is_numeric() => {
            let mut roles = by_content(&columns[..2], options, notes).filter(|roles| !roles.contains(&Count));
            roles.get_or_insert_with(|| vec![Input, Output]).push(Count);
            roles.filter(|roles| is_usable(roles))?
        }
        [_, _, third] if third.mostly(is_bundle) || options.expect == [DataKind::Conditioned] => {
            vec![Input, Output, Features]
        }
        [_, second, _] if second.mostly(is_bundle) && second.0.iter().any(|cell| cell.contains(';')) => {
            vec![Input, Features, Output]
        }
        [_, _, _, fourth] if fourth.is_numeric() => {
            let mut roles = by_content(&columns[..3], options, notes)?;
            roles.push(Count);
            Some(roles).filter(|roles| is_usable(roles))?
        }
        _ => return None,
    })
}

/// Whether `cell` looks like UniMorph features: `V;PST`.
fn is_bundle(cell: &str) -> bool {
    cell.contains([';', '=']) || !cell.is_empty() && !cell.contains(' ') && !cell.contains(char::is_lowercase)
}

fn of_two(first: &Cut, second: &Cut, options: &ReadOptions, notes: &mut Vec<String>) -> [Role; 2] {
    let may = |kind| options.allows(kind);
    let mut assume = |roles: [Role; 2], what: &str, otherwise: &str| {
        if may(DataKind::Pairs) {
            notes.push(format!("{what}; if it holds outputs, pass --columns {otherwise}"));
        }
        roles
    };
    let is_count = |cell: &str| cells::number(cell).is_some_and(|n| n > 0.0) && !is_zero_padded(cell);
    let has_fractions = second.0.iter().any(|cell| cell.contains(['.', 'e']));
    let counts =
        second.mostly(is_count) || has_fractions && second.mostly(|cell| cells::number(cell).is_some());

    if options.needs_pairs() {
        return [Input, Output];
    }
    if second.is_two_way() && (may(DataKind::Labelled) || !counts && !may(DataKind::Pairs)) {
        return assume([Input, Label], "column 2 is taken as accept/reject labels", "input,output");
    }
    if first.is_two_way() && first.distinct() < second.distinct() && may(DataKind::Labelled) {
        return assume([Label, Input], "column 1 is taken as accept/reject labels", "input,output");
    }
    let is_classes = |labels: &Cut, strings: &Cut| {
        labels.distinct() <= 50
            && 3 * labels.distinct() <= strings.distinct()
            && labels.0.iter().all(|cell| !cell.is_empty())
            && labels.mostly(|cell| cell.split(' ').count() <= 2)
    };
    if may(DataKind::Labelled)
        && !has_fractions
        && is_classes(second, first)
        && !(counts && second.distinct() > 10)
    {
        return assume(
            [Input, Label],
            "column 2 has few values and is taken as class labels",
            "input,output",
        );
    }
    // Counts repeat, while the outputs of a transducer that writes numbers seldom do.
    let like_counts =
        has_fractions || !may(DataKind::Labelled) || 5 * second.distinct() <= 4 * first.distinct();
    let digits_to_digits =
        !has_fractions && may(DataKind::Pairs) && first.mostly(|c| cells::number(c).is_some());
    if may(DataKind::Unlabelled) && counts && like_counts && !digits_to_digits {
        return assume([Input, Count], "column 2 is taken as counts", "input,output");
    }
    if may(DataKind::Pairs) {
        [Input, Output]
    } else if !may(DataKind::Labelled) {
        if 2 * first.distinct() <= first.0.len() && second.mostly(|cell| !cell.contains(' ')) {
            notes.push("the columns are taken as cases and their events".to_owned());
            [Case, Event]
        } else {
            [Input, Output]
        }
    } else if is_classes(first, second) {
        [Label, Input]
    } else {
        [Input, Label]
    }
}

fn is_zero_padded(cell: &str) -> bool {
    cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

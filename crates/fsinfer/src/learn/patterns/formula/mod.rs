//! A short formula for labelled strings, chosen by code length.
//!
//! The search has two stages. The first finds tests whose decision tree explains the labels. The
//! second turns the tree into rules, and makes them as likely as it can at almost no cost in errors.

mod background;
mod code;
mod contrast;
mod corpus;
mod edits;
mod library;
mod polish;
mod search;
#[cfg(test)]
mod tests;
mod tree;

use rand::seq::SliceRandom;

use self::corpus::Corpus;
use self::polish::{Polisher, Rules};
use self::search::Search;
use crate::machine::formula::{Formula, FormulaMachine, Literal, Rule};
use crate::sample::read::counted;
use crate::sample::{Class, Classes, Labels};
use crate::{Control, Error, Model, Result, Sample, Symbol};

/// The most strings, and symbols, that the search looks at, and the longest such string.
const MAX_STRINGS: usize = 2048;
const MAX_SYMBOLS: usize = 200_000;
const MAX_LENGTH: usize = 5000;
/// The most classes, each of which takes a search.
const MAX_CLASSES: usize = 64;
/// The work of each stage at an effort of 1.
const SEARCH_WORK: f64 = 4e8;
const POLISH_WORK: f64 = 1.5e8;
const CONTRAST_WORK: f64 = 2e8;

pub(super) fn learn(sample: &Sample, labels: &Labels, effort: f64, control: &Control) -> Result<Model> {
    if labels.classes.count() > MAX_CLASSES {
        return Err(Error::Limit(format!("patterns takes at most {MAX_CLASSES} classes; try --method edsm")));
    }
    let mut rows: Vec<(&[Symbol], Class)> =
        sample.inputs.strings.iter().zip(labels.of.iter().copied()).collect();
    rows.sort_unstable();
    rows.dedup();
    let distinct = rows.len();
    rows.retain(|row| row.0.len() <= MAX_LENGTH);
    if rows.is_empty() {
        return Err(Error::Limit(format!(
            "patterns needs some strings of at most {MAX_LENGTH} symbols; try --method edsm"
        )));
    }
    rows.shuffle(&mut control.rng(0));

    let alphabet = sample.inputs.alphabet().len();
    let mut searched = None;
    let mut separate =
        |rows: &[(&[Symbol], Class)], class: Class, sides: &[bool], effort: f64, control: &Control| {
            let corpus = Corpus::new(working_set(rows, class), alphabet);
            searched.get_or_insert(corpus.strings.len());
            find(&corpus, sides, effort, control)
        };
    let formula = match labels.classes {
        Classes::Binary => separate(&rows, Class::ACCEPT, &[true, false], effort, control),
        Classes::Named(_) => {
            // The rarest class is told from the rest, then the next; the commonest needs no rule.
            let mut classes: Vec<Class> = (0..labels.classes.count() as u32).map(Class).collect();
            classes.sort_by_cached_key(|&class| rows.iter().filter(|row| row.1 == class).count());
            let mut list =
                Formula { tests: Vec::new(), rules: Vec::new(), otherwise: classes[classes.len() - 1] };
            for (done, &class) in classes[..classes.len() - 1].iter().enumerate() {
                let control = control.share(1.0 / (classes.len() - 1 - done) as f64);
                append(
                    &mut list,
                    separate(&rows, class, &[true], effort / (classes.len() as f64 - 1.0).sqrt(), &control),
                    class,
                );
                rows.retain(|row| row.1 != class);
            }
            list
        }
    };

    let signature = sample.signature();
    let machine = FormulaMachine::new(formula, &signature);
    let errors =
        (0..sample.len()).filter(|&row| machine.classify(&sample.inputs[row]) != labels.of[row]).count();
    let tests = counted(machine.formula().tests.len(), "test");
    let mut model = Model::new(machine, signature);
    if let Some(searched) = searched.filter(|&searched| searched < distinct) {
        model.note(format!("the search looked at {searched} of the {distinct} distinct strings"));
    }
    model.note(format!(
        "the best formula found has {tests}, and is wrong on {errors} of {}",
        counted(sample.len(), "string")
    ));
    model.fact("training_errors", errors);
    Ok(model)
}

/// As many of the shuffled `rows` as the search can take, of `class` and of others in turn.
fn working_set<'a>(rows: &[(&'a [Symbol], Class)], class: Class) -> Vec<(&'a [Symbol], bool)> {
    let mut seen = [0, 0];
    let rank = |&(string, own): &(&'a [Symbol], Class)| {
        seen[usize::from(own == class)] += 1;
        (seen[usize::from(own == class)], string, own == class)
    };
    let mut ranked: Vec<_> = rows.iter().map(rank).collect();
    ranked.sort_by_key(|row| row.0);
    let mut symbols = 0;
    let fits = |row: &(usize, &[Symbol], bool)| {
        symbols += row.1.len();
        symbols <= MAX_SYMBOLS
    };
    ranked.into_iter().take(MAX_STRINGS).take_while(fits).map(|row| (row.1, row.2)).collect()
}

/// A formula that accepts the marked strings. Its rules describe them, or the others, as `sides` allow.
fn find(corpus: &Corpus, sides: &[bool], effort: f64, control: &Control) -> Formula {
    let mut rng = control.rng(1);
    let mut search = Search::new(corpus, control.share(0.5), (SEARCH_WORK * effort) as u64);
    let solution = search.run(Vec::new(), &mut rng);
    search.control = control.clone();
    let mut polisher =
        Polisher { search, work: (POLISH_WORK * effort) as u64, tree_errors: solution.tree.errors };
    let polished = sides.iter().map(|&marks| {
        let leaves = solution.tree.leaves.iter().filter(|leaf| leaf.1 == marks);
        polisher.run(Rules::new(solution.tests.clone(), leaves.map(|leaf| leaf.0.clone()).collect(), marks))
    });
    let mut best = polished
        .reduce(|best, next| if next.is_better_than(&best) { next } else { best })
        .expect("there is a side");
    if sides.len() == 2 && !solution.tests.is_empty() && 10 * best.errors < corpus.strings.len() {
        best = contrast::sharpen(best, &mut polisher, (CONTRAST_WORK * effort) as u64, &mut rng);
    }
    best.rules.formula()
}

/// Adds the rules of `more` to `list`, as rules for `class`.
fn append(list: &mut Formula, more: Formula, class: Class) {
    let place = |test| {
        list.tests.iter().position(|known| *known == test).unwrap_or_else(|| {
            list.tests.push(test);
            list.tests.len() - 1
        })
    };
    let places: Vec<usize> = more.tests.into_iter().map(place).collect();
    let moved = |literal: &Literal| Literal { test: places[literal.test], ..*literal };
    list.rules.extend(
        more.rules.iter().map(|rule| Rule { literals: rule.literals.iter().map(moved).collect(), class }),
    );
}

//! Learning with translation queries, after Beros and de la Higuera.
//!
//! One pass identifies the target from a characteristic sample. A random sample is thin far from
//! the start, so each hypothesis is used to propose the pairs that are lacking; those that the
//! oracle confirms join the sample for another pass. A superset of a characteristic sample is
//! characteristic, so the guarantee stands.

mod evidence;
mod hypothesis;
mod node;

use std::collections::BTreeSet;

use self::evidence::Evidence;
use super::pairs::Pairs;
use super::teacher::Teacher;
use crate::machine::semidet::{Pair, Sdt};
use crate::sample::read::counted;
use crate::{Control, Error, Model, Result};

/// Passes that gather optional evidence, and passes in all.
const EXPLORING_PASSES: usize = 24;
const MAX_PASSES: usize = 200;

pub(super) fn learn(
    pairs: &Pairs,
    teacher: &mut Teacher,
    checks: usize,
    max_states: usize,
    control: &Control,
) -> Result<Model> {
    teacher.trust(pairs)?;
    let mut known: BTreeSet<Pair> =
        pairs.items.iter().map(|item| (item.input.to_vec(), item.output.to_vec())).collect();
    let mut best: Option<Sdt> = None;
    let mut wrong = 0;
    for pass in 0..MAX_PASSES {
        let checks = if pass < EXPLORING_PASSES { checks } else { 0 };
        let rests = known.iter().map(|(input, output)| (&input[..], &output[..])).collect();
        let gathered = hypothesis::build(rests, teacher, max_states, control).and_then(|found| {
            let sdt = &*best.insert(found.sdt);
            let (sdt, checks) = found.scaffold.as_ref().map_or((sdt, checks), |scaffold| (scaffold, 0));
            Evidence::gather(sdt, pairs, teacher, checks, &mut control.rng(0))
        });
        let evidence = match gathered {
            Err(Error::Stopped) if best.is_some() => break,
            gathered => gathered?,
        };
        let before = known.len();
        wrong = if checks > 0 { evidence.wrong } else { wrong };
        known.extend(evidence.confirmed);
        if known.len() == before {
            break;
        }
    }
    let sdt = best.expect("the first pass ended").canonical();
    let rejected: Vec<_> = pairs.items.iter().filter(|item| !sdt.accepts(item.input, item.output)).collect();
    if let Some(item) = rejected.first().filter(|_| !control.stopped_early()) {
        return Err(Error::Data(format!(
            "{}: no machine found in {MAX_PASSES} passes accepts this pair, so the oracle's relation may not be \
             semi-deterministic; try --method pair-ngram",
            pairs.sample.place(&[pairs.row(item)])
        )));
    }
    let mut model = Model::new(sdt, pairs.sample.signature());
    model.note(match rejected.len() {
        0 => "the machine accepts every training pair".to_owned(),
        count => format!("the machine still rejects {}", counted(count, "distinct training pair")),
    });
    if wrong > 0 {
        model.note(format!(
            "the oracle denied {} drawn from the machine, so it is not exact",
            counted(wrong, "pair")
        ));
    }
    Ok(model)
}

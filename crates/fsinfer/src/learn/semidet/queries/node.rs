//! A place in the target, known by a pair of prefixes, and the peeling of shared primes from it.

use crate::learn::semidet::pairs::{Rest, shortlex};
use crate::learn::semidet::teacher::Teacher;
use crate::machine::semidet::{OutputSet, Product};
use crate::{Result, Symbol};

/// The longest head that is looked for when the sample shows it only on another input.
const MAX_GUESSED_HEAD: usize = 8;

/// An input prefix, one output prefix for it, and the sample's ways to go on from them.
pub(super) struct Node<'a> {
    pub input: Vec<Symbol>,
    pub output: Vec<Symbol>,
    /// In [`shortlex`] order, once peeled.
    pub pairs: Vec<Rest<'a>>,
}

impl<'a> Node<'a> {
    /// Whether the target goes on from here with `input`, and `head` followed by `tail`.
    pub fn passes(
        &self,
        input: &[Symbol],
        head: &[Symbol],
        tail: &[Symbol],
        teacher: &mut Teacher,
    ) -> Result<bool> {
        teacher.accepts(&[&self.input, input], &[&self.output, head, tail])
    }

    /// The first of `other`'s pairs that does not pass here.
    pub fn objection(&self, other: &Self, teacher: &mut Teacher) -> Result<Option<Rest<'a>>> {
        for &(input, output) in &other.pairs {
            if !self.passes(input, &[], output, teacher)? {
                return Ok(Some((input, output)));
            }
        }
        Ok(None)
    }

    /// Moves past the primes that begin the translations of every input, and returns them.
    ///
    /// The outputs of the least input propose each prime, and all other pairs must allow it.
    pub fn peel(&mut self, teacher: &mut Teacher) -> Result<Product> {
        self.sort();
        let least = self.pairs[0].0;
        let mut outputs: Vec<Vec<Symbol>> =
            self.pairs.iter().take_while(|pair| pair.0 == least).map(|pair| pair.1.to_vec()).collect();
        let mut primes = Vec::new();
        while outputs != [[]] {
            let Some(prime) = self.first_prime(least, &outputs, teacher)? else {
                let (input, output) =
                    ([&self.input, least].concat(), [&self.output[..], &outputs[0]].concat());
                return Err(teacher.not_prefix_free(&input, &output));
            };
            match self.exception(&prime, teacher)? {
                Some(other) => match self.missing_output(least, &outputs, other, teacher)? {
                    Some(output) => outputs.push(output),
                    None => break,
                },
                None => {
                    let head_length =
                        |text: &[Symbol]| prime.position(text).map_or(0, |at| prime.member(at).len());
                    outputs.iter_mut().for_each(|output| drop(output.drain(..head_length(output))));
                    self.pairs.iter_mut().for_each(|pair| pair.1 = &pair.1[head_length(pair.1)..]);
                    self.output.extend_from_slice(prime.least());
                    if prime.count() > 1 {
                        self.sort();
                    }
                    primes.push(prime);
                }
            }
            outputs.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
            outputs.dedup();
        }
        Ok(primes.into_iter().collect())
    }

    fn sort(&mut self) {
        self.pairs.sort_unstable_by_key(shortlex);
        self.pairs.dedup();
    }

    /// The first prime of the translations of `input`, of which `outputs` are known, least first.
    /// There is one unless they are not prefix-free.
    fn first_prime(
        &self,
        input: &[Symbol],
        outputs: &[Vec<Symbol>],
        teacher: &mut Teacher,
    ) -> Result<Option<OutputSet>> {
        let least = &outputs[0];
        if !least.is_empty() && outputs.iter().all(|output| output[0] == least[0]) {
            return Ok(OutputSet::new([&least[..1]]).ok());
        }
        for cut in 1..=least.len() {
            if let Some(prime) = self.heads_before(&least[cut..], input, outputs, teacher)? {
                return Ok(Some(prime));
            }
        }
        Ok(None)
    }

    /// Cuts each of `outputs` at its shortest head that `tail` can follow. Gives the heads if they
    /// are prefix-free and each can be followed by the rest of every output.
    fn heads_before(
        &self,
        tail: &[Symbol],
        input: &[Symbol],
        outputs: &[Vec<Symbol>],
        teacher: &mut Teacher,
    ) -> Result<Option<OutputSet>> {
        let (mut heads, mut tails) = (Vec::new(), Vec::new());
        'outputs: for output in outputs {
            // The least output has the shortest tail.
            for cut in 1..=output.len() - tail.len() {
                if self.passes(input, &output[..cut], tail, teacher)? {
                    heads.push(&output[..cut]);
                    tails.push(&output[cut..]);
                    continue 'outputs;
                }
            }
            return Ok(None);
        }
        let Ok(heads) = OutputSet::new(heads) else { return Ok(None) };
        for tail in tails {
            if !self.allows_all(&heads, input, tail, teacher)? {
                return Ok(None);
            }
        }
        Ok(Some(heads))
    }

    fn allows_all(
        &self,
        heads: &OutputSet,
        input: &[Symbol],
        tail: &[Symbol],
        teacher: &mut Teacher,
    ) -> Result<bool> {
        for head in heads.members() {
            if !self.passes(input, head, tail, teacher)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// An output that begins with no member of `prime`, or does not allow every one in that place.
    fn exception(&self, prime: &OutputSet, teacher: &mut Teacher) -> Result<Option<&'a [Symbol]>> {
        if let Some(pair) = self.pairs.iter().find(|pair| prime.position(pair.1).is_none()) {
            return Ok(Some(pair.1));
        }
        let product = Product::from(prime.clone());
        for &(input, output) in self.pairs.iter().filter(|_| prime.count() > 1) {
            if !self.allows_all(prime, input, product.strip(output).unwrap_or(output), teacher)? {
                return Ok(Some(output));
            }
        }
        Ok(None)
    }

    /// A further output of `input`, made of a head of `other` and a tail of its least one. A sample
    /// that is not characteristic may show a member of the prime only on a longer input.
    fn missing_output(
        &self,
        input: &[Symbol],
        outputs: &[Vec<Symbol>],
        other: &[Symbol],
        teacher: &mut Teacher,
    ) -> Result<Option<Vec<Symbol>>> {
        let least = &outputs[0];
        for tail in (1..=least.len().min(MAX_GUESSED_HEAD)).map(|cut| &least[cut..]) {
            for head in (1..=other.len().min(MAX_GUESSED_HEAD)).map(|cut| &other[..cut]) {
                let output = [head, tail].concat();
                let is_comparable =
                    |known: &Vec<Symbol>| known.starts_with(&output) || output.starts_with(known);
                if !outputs.iter().any(is_comparable) && self.passes(input, head, tail, teacher)? {
                    return Ok(Some(output));
                }
            }
        }
        Ok(None)
    }
}

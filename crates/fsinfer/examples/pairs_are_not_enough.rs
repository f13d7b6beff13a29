//! Shows why right pairs alone cannot identify a semi-deterministic transducer.
//!
//! The machine `free` writes A or B for every `a`. The machine `limited(k)` has that choice for the
//! first k letters, and writes A after them. Both read every string of `a`s. Any finite sample of
//! `free` is also a sample of some `limited(k)`, and a learner that is to identify that machine
//! must at some point answer with it. So some presentation of `free` makes it change its mind
//! for ever. One translation query tells the two apart.
//!
//! Run it with `cargo run --release --example pairs_are_not_enough`.

use fsinfer::machine::semidet::{OutputSet, Product, Sdt, State, Step};
use fsinfer::symbols::{Alphabet, Spelling};
use fsinfer::{StateId, Symbol};

const LETTER: Symbol = Symbol(0);
const A: [Symbol; 1] = [Symbol(0)];
const B: [Symbol; 1] = [Symbol(1)];

fn state(outputs: &[[Symbol; 1]], next: usize) -> State {
    let outputs = OutputSet::new(outputs).expect("single symbols are prefix-free");
    State { edges: vec![(LETTER, Step::new(outputs), StateId::new(next))], stop: Some(Step::default()) }
}

fn limited(k: usize) -> Sdt {
    let choosing = (1..=k).map(|next| state(&[A, B], next));
    Sdt::new(Product::default(), choosing.chain([state(&[A], k)]).collect())
}

fn main() {
    let free = Sdt::new(Product::default(), vec![state(&[A, B], 0)]);
    let spelling = Spelling::from(Alphabet::new(["A", "B"]));
    for k in [1, 2, 4, 8, 64] {
        let rival = limited(k);
        let agrees =
            |length| rival.translations(&vec![LETTER; length]) == free.translations(&vec![LETTER; length]);
        assert!((0..=k).all(agrees));
        let (input, output) = free.compare(&rival).expect("the machines differ").pair;
        println!("limited({k}) has every pair of free with up to {k} letters.");
        println!(
            "  A query settles it: is {} right for {}?",
            spelling.decode(&output),
            "a".repeat(input.len())
        );
    }
}

//! The prefix tree of the inputs, with the outputs placed on it.

use crate::machine::transducer::{Context, Structure, common_prefix};
use crate::merge::{Node, PrefixTree, ROOT};
use crate::solve::contradiction;
use crate::symbols::Strings;
use crate::{Error, Result, Sample, Symbol};

/// A string, as a stretch of the sample's outputs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn of(self, text: &[Symbol]) -> &[Symbol] {
        &text[self.start as usize..self.end as usize]
    }
}

/// A transducer in the shape of a tree, which gives exactly the sample.
pub(super) struct OutputTree<'a> {
    pub tree: PrefixTree,
    pub outputs: &'a Strings,
    /// For each node, a pair whose input passes through it: the one that ends there, if any does.
    witnesses: Vec<usize>,
    /// How many output symbols have been written on reaching each node.
    written: Vec<usize>,
}

impl<'a> OutputTree<'a> {
    /// The onward tree: on reaching a node, all that the outputs below it share has been written.
    pub fn onward(sample: &'a Sample) -> Result<Self> {
        let (inputs, outputs) = sample.pairs()?;
        let (tree, outputs) = (PrefixTree::new(&inputs.strings), &outputs.strings);
        let mut found: Vec<Option<(usize, usize)>> = vec![None; tree.node_count()];
        for (row, &end) in tree.ends.iter().enumerate() {
            let (first, _) = *found[end as usize].get_or_insert((row, outputs[row].len()));
            if outputs[first] != outputs[row] {
                return Err(contradiction(sample, &[first, row]));
            }
        }
        for node in (1..tree.node_count()).rev() {
            let Some((row, len)) = found[node] else { continue };
            match &mut found[tree.parents[node] as usize] {
                Some((other, shared)) => {
                    *shared = common_prefix(&outputs[*other][..*shared], &outputs[row][..len])
                }
                unset => *unset = Some((row, len)),
            }
        }
        let (witnesses, written) = found.into_iter().map(Option::unwrap_or_default).unzip();
        Ok(Self { tree, outputs, witnesses, written })
    }

    /// Makes each node write no more than any pair has by then, given the `chunks` of its symbols.
    pub fn delay(&mut self, chunks: &Strings<u32>) {
        self.written[ROOT as usize] = 0;
        for (&end, chunks) in self.tree.ends.iter().zip(chunks.iter()) {
            let mut written: usize = chunks.iter().map(|&len| len as usize).sum();
            for (node, &len) in self.tree.ancestry(end).zip(chunks.iter().rev()) {
                self.written[node as usize] = self.written[node as usize].min(written);
                written -= len as usize;
            }
        }
    }

    /// The stretch of the output of `node`'s witness between two positions.
    fn span(&self, node: Node, from: usize, to: usize) -> Span {
        let start = self.outputs.span(self.witnesses[node as usize]).start;
        Span { start: (start + from) as u32, end: (start + to) as u32 }
    }

    /// What the arc into `node` writes; for the root, the initial output.
    pub fn arc(&self, node: Node) -> Span {
        let before = if node == ROOT { 0 } else { self.written[self.tree.parents[node as usize] as usize] };
        self.span(node, before, self.written[node as usize])
    }

    /// What is left to write at `node`, if an input ends there.
    pub fn stop(&self, node: Node) -> Option<Span> {
        let row = self.witnesses[node as usize];
        (self.tree.ends[row] == node)
            .then(|| self.span(node, self.written[node as usize], self.outputs[row].len()))
    }

    /// Every node, parents first.
    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.tree.node_count() as Node
    }

    /// The state of `structure` at each node. Fails if an input of `sample` has no path.
    pub fn contexts(&self, structure: &Structure, sample: &Sample) -> Result<Vec<Context>> {
        let mut contexts = Vec::with_capacity(self.tree.node_count());
        for node in self.nodes() {
            let (parent, input) = (self.tree.parents[node as usize], self.tree.symbols[node as usize]);
            let context = match node {
                ROOT => Some(Context::default()),
                _ => structure.step(contexts[parent as usize], input),
            };
            let context = context.filter(|&context| self.stop(node).is_none() || structure.is_final(context));
            contexts.push(context.ok_or_else(|| {
                let row = self.witnesses[node as usize];
                let (place, input) = (sample.place(&[row]), sample.inputs.text(row));
                Error::Data(format!(
                    "{place}: the given machine has no path for \"{input}\"; extend it or remove the pair"
                ))
            })?);
        }
        Ok(contexts)
    }
}

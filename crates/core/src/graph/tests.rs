use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};

use super::*;
use crate::symbols::Split;
use crate::{Result, Rng};

/// Symbols that some format would take for syntax.
const AWKWARD: [&str; 24] = [
    "<eps>",
    "@0@",
    " ",
    "a b",
    "\"",
    "\\",
    "\\n",
    "a/b",
    "|",
    "->",
    "ε",
    "<space>",
    "<U+0041>",
    "&amp;",
    "{x}",
    "0",
    "#1",
    "1.5",
    "a:0.5",
    "@_SPACE_@",
    "@U.X.Y@",
    "<script>",
    "\u{a0}",
    "é",
];

fn parse(text: &str) -> Result<GraphFile> {
    GraphFile::parse(text.into(), "m", &ImportOptions::default())
}

fn error(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

/// The weight of each pair of input and output, over the paths that read at most three symbols.
fn behaviour(graph: &Graph) -> BTreeMap<(Vec<&str>, Vec<&str>), f64> {
    let mut pairs = BTreeMap::new();
    let mut pending: Vec<_> =
        graph.starts.iter().map(|(state, effect)| (*state, vec![], effect.clone())).collect();
    while let Some((state, input, effect)) = pending.pop() {
        for stop in &graph.nodes[state.index()].stops {
            let Effect { output, weight, .. } = effect.clone().then(stop);
            let output = output.iter().map(|&symbol| graph.outputs.name(symbol)).collect();
            let total = pairs.entry((input.clone(), output)).or_default();
            *total = weight.map_or(1.0, |weight| *total + weight);
        }
        for arc in graph.arcs.iter().filter(|arc| arc.source == state) {
            let mut input = input.clone();
            input.extend(arc.input.map(|symbol| graph.inputs.name(symbol)));
            if input.len() <= 3 {
                pending.push((arc.target, input, effect.clone().then(&arc.effect)));
            }
        }
    }
    pairs
}

fn assert_alike(a: &Graph, b: &Graph, context: &str) {
    let (a, b) = (behaviour(a), behaviour(b));
    assert_eq!(Vec::from_iter(a.keys()), Vec::from_iter(b.keys()), "{context}");
    assert!(a.values().zip(b.values()).all(|(a, b)| (a / b - 1.0).abs() < 1e-5), "{context}");
}

/// A graph over awkward symbols. Its arcs that read nothing form no cycle.
fn random_graph(seed: u64) -> Graph {
    let mut rng = Rng::seed_from_u64(seed);
    let flavour = [Flavour::Acceptor, Flavour::Mealy, Flavour::Transducer][seed as usize % 3];
    let weighted = flavour != Flavour::Mealy && rng.random();
    let mut names = || Alphabet::new((0..3).map(|_| AWKWARD[rng.random_range(0..AWKWARD.len())]));
    let mut graph = Graph { flavour, inputs: names(), ..Graph::default() };
    if flavour != Flavour::Acceptor {
        graph.outputs =
            Alphabet::new(names().names().filter(|name| graph.inputs.get(name).is_none()).chain(["x"]));
    }
    let outputs = graph.outputs.len();
    let effect = |rng: &mut Rng, in_step: usize| {
        let length = [0, in_step, rng.random_range(0..3)][seed as usize % 3];
        let output = (0..length).map(|_| Symbol::new(rng.random_range(0..outputs))).collect();
        Effect { output, weight: weighted.then(|| rng.random_range(0.01..0.9)), ..Effect::default() }
    };
    let state = |rng: &mut Rng| StateId(rng.random_range(0..4));
    graph.starts.push((state(&mut rng), effect(&mut rng, 0)));
    for index in 0..4 {
        let stops = if flavour == Flavour::Mealy || index == 0 { 1 } else { rng.random_range(0..3) };
        graph
            .nodes
            .push(Node { stops: (0..stops).map(|_| effect(&mut rng, 0)).collect(), ..Node::default() });
    }
    for _ in 0..12 {
        let (source, target) = (state(&mut rng), state(&mut rng));
        let reads = flavour == Flavour::Mealy || source >= target || rng.random_bool(0.7);
        let input = reads.then(|| Symbol::new(rng.random_range(0..graph.inputs.len())));
        graph.arcs.push(Arc { source, target, input, effect: effect(&mut rng, 1) });
    }
    graph
}

fn round_trip(graph: &Graph, signature: &Signature, format: Format) -> GraphFile {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("machine");
    Export::of_graph(graph, signature, format).unwrap().save(&path).unwrap();
    let format = (format == Format::Foma).then_some(format);
    GraphFile::read(&path, &ImportOptions { format, ..ImportOptions::default() }).unwrap()
}

#[test]
fn every_format_keeps_behaviour_and_awkward_symbols() {
    for seed in 0..90 {
        let graph = random_graph(seed);
        for format in [Format::Att, Format::Openfst, Format::Foma, Format::Dot, Format::Json] {
            if format != Format::Foma || !graph.is_weighted() {
                let read = round_trip(&graph, &graph.signature(), format).graph;
                assert_alike(&graph, &read, &format!("{format}, seed {seed}"));
                assert_eq!(graph.flavour == Flavour::Acceptor, read.flavour == Flavour::Acceptor);
            }
        }
    }
}

#[test]
fn removing_empty_arcs_keeps_behaviour() {
    for seed in 0..90 {
        let graph = random_graph(seed);
        let removed = epsilon::removed(&graph).unwrap().unwrap();
        assert!(removed.arcs.iter().all(|arc| arc.input.is_some()));
        assert_alike(&graph, &removed, &format!("seed {seed}"));
    }
    let endless = parse("0 0 <eps> x\n0 0 a a\n0").unwrap().graph;
    assert!(epsilon::removed(&endless).unwrap().is_none());
}

#[test]
fn chains_of_outputs_become_one_arc_again() {
    let text = "0 1 <eps> i\n1 2 a x\n2 1 <eps> y\n1 3 <eps> z\n3";
    let graph = parse(text).unwrap().graph;
    assert!(graph.is_deterministic());
    assert_eq!((graph.nodes.len(), graph.arcs.len()), (1, 1));
    assert!(behaviour(&graph).contains_key(&(vec!["a"], vec!["i", "x", "y", "z"])));
    assert_eq!(parse("0 1 <eps> x\n1 0 <eps> y").unwrap().graph.nodes.len(), 1);
}

#[test]
fn files_keep_the_way_that_text_is_split() {
    let graph = parse("0 0 a x\n0").unwrap().graph;
    let mut signature = graph.signature();
    signature.input.split = Split::Separator(" -> ".into());
    signature.output.as_mut().unwrap().split = Split::Spaces;
    for format in [Format::Att, Format::Openfst, Format::Dot, Format::Json] {
        let read = round_trip(&graph, &signature, format);
        assert_eq!(read.styles, style::Style::of(&signature), "{format}");
        assert_eq!(read.graph.inputs, graph.inputs);
    }
}

#[test]
fn the_dialects_of_att_text_agree() {
    let expected = parse("0\t1\ta\ta\n1\t1\t \t \n1\n").unwrap().graph;
    assert_eq!(expected.flavour, Flavour::Acceptor);
    for text in [
        "0 1 a\r\n1 1 <space>\r\n\r\n1\r\n",
        "0\t1\ta\ta\t0.000000\n1\t1\t@_SPACE_@\t@_SPACE_@\t0.000000\n1\t0.000000\n0\tInfinity",
        "7 3 <eps> <eps>\n3 900000000000 a a\n900000000000 900000000000 <space> <space>\n900000000000",
        "1\t1\t \t \n0\t2\ta\ta\n2\t1\t@0@\t@0@\n1",
    ] {
        let graph = parse(text).unwrap().graph;
        assert!(!graph.is_weighted());
        assert_alike(&expected, &graph, text);
    }
    assert_eq!(parse("0 0 a 0.5\n0 1").unwrap().graph.arcs[0].effect.weight, Some((-0.5_f64).exp()));
    assert_eq!(parse("0 0 a 1\n0").unwrap().graph.flavour, Flavour::Mealy);
}

#[test]
fn numbered_labels_take_their_names_from_tables() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.att");
    std::fs::write(&path, "0 1 1 2\n1 2 2 0\n2").unwrap();
    assert!(GraphFile::read(&path, &ImportOptions::default()).unwrap().notes[0].contains("--epsilon 0"));
    for table in table::paths_beside(&path) {
        std::fs::write(table, "- 0\na 1\nb 2\n").unwrap();
    }
    let graph = GraphFile::read(&path, &ImportOptions::default()).unwrap().graph;
    assert_eq!(Vec::from_iter(behaviour(&graph).into_keys()), [(vec!["a", "b"], vec!["b"])]);
}

#[test]
fn the_dialects_of_dot_agree() {
    let expected = parse("0\t0\ta\tx / y\n0\t0\tb\tx / y\n0").unwrap().graph;
    for text in [
        r#"digraph g { __start0 -> 0; 0 -> 0 [label="a/x / y"] 0 -> 0 [label="b / x / y"]; }"#,
        "/* html */ digraph { __start0 -> s [label=<c<br />d>]; s -> s [label=<a | b<br />x / y>] }",
        r#"strict digraph { i [shape=point]; subgraph { i -> é:n } é -> é [label="a/x / y\nb/x / y"] }"#,
        r#"digraph { s [label="s0|x / y"]; s -> s [label=a]; s -> s [label=b] }"#,
        r#"digraph { s [label="0 / x / y"]; s -> s [label=a]; s -> s [label=b] }"#,
    ] {
        assert_alike(&expected, &parse(text).unwrap().graph, text);
    }
}

#[test]
fn dot_keeps_names_lines_and_default_shapes() {
    let text = "digraph {\nnode [shape=doublecircle] even\nnode [shape=circle]\n\
                even -> odd -> even [label=0]\neven -> even [label=0] }";
    let file = parse(text).unwrap();
    let states: Vec<_> =
        file.graph.nodes.iter().map(|node| (node.name.as_deref(), node.stops.len())).collect();
    assert_eq!(states, [(Some("even"), 1), (Some("odd"), 0)]);
    assert_eq!(file.place(&file.graph.rival_arcs().unwrap()), "m, lines 4 and 5");
}

#[test]
fn classes_and_moore_outputs_survive_dot() {
    let mut graph =
        parse("digraph { a [label=\"a|x\"] b [label=\"b|y->z\"] a -> b -> a [label=t] }").unwrap().graph;
    assert_eq!(round_trip(&graph, &graph.signature(), Format::Dot).graph, graph);
    (graph.flavour, graph.outputs) = (Flavour::Acceptor, Alphabet::default());
    graph.effects_mut().for_each(|effect| effect.output.clear());
    assert_eq!(round_trip(&graph, &graph.signature(), Format::Dot).graph, graph);
    let written = round_trip(&graph, &graph.signature(), Format::Att).graph;
    assert!(behaviour(&written).contains_key(&(vec!["t"], vec!["y->z"])));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    assert!(error("0 1 a a\ncat\tK AE T").starts_with("m, line 2: \"cat\" is not a state's number"));
    assert!(error("0 1 a a\n--\n0").contains("line 2: a second machine"));
    assert!(error("0 1 @_IDENTITY_SYMBOL_@ a").contains("wildcard"));
    assert!(error("0 1 a b NaN").contains("out of range"));
    assert!(error("digraph {\na -> b\n}").starts_with("m, line 2: this edge has no label"));
    assert!(error("digraph {\na -> b [label=\"x]\n}").starts_with("m, line 2: this quote"));
    assert!(error("graph { a -- b }").contains("`digraph`"));
    let json = r#"{"version":1,"flavour":"acceptor","starts":[{"state":1}],"states":[{}],"arcs":[]}"#;
    assert!(error(json).contains("state 1 is not in `states`"));
}

#[test]
fn formats_refuse_what_they_cannot_hold() {
    let mut graph = parse("0 0 a a 0.5\n0").unwrap().graph;
    let refusal =
        |graph: &Graph, format| Export::of_graph(graph, &graph.signature(), format).unwrap_err().to_string();
    assert!(refusal(&graph, Format::Foma).contains("discard"));
    assert!(refusal(&graph, Format::Regex).contains("only accepts"));
    graph.arcs[0].effect.weight = Some(-0.5);
    assert!(refusal(&graph, Format::Openfst).contains("negative"));
}

#[test]
fn regular_expressions_join_and_escape_symbols() {
    let regex = |text: &str| {
        let graph = parse(text).unwrap().graph;
        String::from_utf8(Export::of_graph(&graph, &graph.signature(), Format::Regex).unwrap().bytes).unwrap()
    };
    assert_eq!(regex("0 1 .\n1 1 .\n1 2 ]\n1 2 b\n2"), "^\\.+[\\]b]$\n");
    assert_eq!(regex("0 1 open\n1 1 read\n1"), "^open(?: read)*$\n");
    assert_eq!(regex("0 1 a"), "^(?!)$\n");
}

#[test]
fn no_damage_to_a_file_makes_a_reader_panic() {
    let graph = random_graph(2);
    for format in [Format::Att, Format::Openfst, Format::Dot, Format::Json] {
        let bytes = Export::of_graph(&graph, &graph.signature(), format).unwrap().bytes;
        let read = |bytes: Vec<u8>| GraphFile::parse(bytes, "m", &ImportOptions::default());
        for at in 0..bytes.len() - 1 {
            assert!(read(bytes[..at].to_vec()).is_err() || format == Format::Att, "{format} cut at {at}");
            let mut changed = bytes.clone();
            changed[at] ^= 1 << (at % 8);
            _ = read(changed);
        }
    }
}

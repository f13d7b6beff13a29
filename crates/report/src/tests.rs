use fsinfer::graph::{GraphFile, ImportOptions};
use fsinfer::sample::read::{Document, ReadOptions, read_examples};
use fsinfer::symbols::Spelling;
use fsinfer::{Model, Rng};
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::layout::{Edge, Point, layout};
use crate::{DrawOptions, Medium, draw, label, mistakes};

fn model(text: &str) -> Model {
    let options = ImportOptions::default();
    GraphFile::parse(text.into(), "m", &options).unwrap().to_model(&options).unwrap()
}

fn drawn(model: &Model, medium: Medium) -> String {
    draw(model, medium, &DrawOptions::default()).unwrap().text
}

#[test]
fn no_states_or_labels_overlap_and_all_lie_on_the_page() {
    let mut rng = Rng::seed_from_u64(1);
    for nodes in 2..14 {
        let mut radii: Vec<Point> = (0..nodes).map(|_| [rng.random_range(18.0..50.0), 18.0]).collect();
        radii[0] = [0.0; 2];
        let mut ends: Vec<_> =
            (0..2 * nodes).map(|_| [0; 2].map(|_| rng.random_range(1..nodes))).chain([[0, 1]]).collect();
        ends.sort_unstable();
        ends.dedup();
        let edge = |ends| Edge { ends, label: [rng.random_range(8.0..90.0), 30.0], weight: 1.0 };
        let edges: Vec<Edge> = ends.into_iter().map(edge).collect();
        let layout = layout(&radii, &edges);
        let labels = layout
            .routes
            .iter()
            .zip(&edges)
            .map(|(route, edge)| (route.label, edge.label.map(|side| side / 2.0)));
        let boxes: Vec<(Point, Point)> = layout.centres.iter().copied().zip(radii).chain(labels).collect();
        for (index, (centre, half)) in boxes.iter().enumerate() {
            assert!(
                (0..2)
                    .all(|axis| centre[axis] >= half[axis] && centre[axis] + half[axis] <= layout.size[axis])
            );
            for (other, other_half) in &boxes[..index] {
                assert!(
                    (0..2).any(|axis| (centre[axis] - other[axis]).abs() >= half[axis] + other_half[axis])
                );
            }
        }
        assert!(layout.routes.iter().flat_map(|route| route.curve.as_flattened()).all(|x| x.is_finite()));
    }
}

#[test]
fn parallel_arcs_make_one_link() {
    let svg = drawn(&model("0 1 a\n0 1 b\n0 1 c\n1"), Medium::Svg);
    assert_eq!(svg.matches("class=\"link\"").count(), 2);
    assert!(svg.contains(">a, b, c<"));
}

#[test]
fn a_large_machine_shows_the_part_that_the_data_use() {
    let chains =
        (1..100).map(|state| format!("{state} {} a\n{} {} b\n", state + 1, state + 100, state + 101));
    let model = model(&format!("0 1 a\n0 101 b\n{}100\n200", String::from_iter(chains)));
    let document =
        Document::new("data", format!("{}\taccept\na\treject\n", "b".repeat(100)).repeat(2) + "bb\treject");
    let data = read_examples(&model, &document, &ReadOptions::default()).unwrap();
    let options = DrawOptions { data: Some(&data), max_states: Some(3), title: None };
    let drawing = draw(&model, Medium::Svg, &options).unwrap();
    assert_eq!(drawing.notes, ["only the 3 busiest of 201 states are drawn"]);
    assert!(
        drawing.text.contains("Only the 3 busiest")
            && drawing.text.contains(">b<")
            && !drawing.text.contains(">a<")
    );
    assert!(draw(&model, Medium::Svg, &DrawOptions { max_states: Some(201), ..options }).is_err());
}

#[test]
fn symbols_stay_text() {
    let model = model("0 0 </script><script> \"\n0 0 <!-- a<U+0001>&\n0");
    for medium in [Medium::Svg, Medium::Html] {
        let text = drawn(&model, medium);
        assert!(!text.contains("</script><script>") && !text.contains("<!--") && !text.contains('\u{1}'));
        assert!(text.contains("&#60;/script&#62;&#60;script&#62;"));
    }
}

#[test]
fn a_page_charts_the_history_that_there_is() {
    let mut model = model("0 0 a\n0");
    assert!(!drawn(&model, Medium::Html).contains("<polyline"));
    let history = json!({
        "merges": ["<b> into ε"], "code_lengths": [[90, 10], [20, 30]], "singular_values": [1, 0.001, 0], "learning_curve": [-5, -5]
    });
    model.record.history = history.as_object().unwrap().clone();
    let page = drawn(&model, Medium::Html);
    assert_eq!(page.matches("<polyline").count(), 5);
    assert!(
        page.contains("<li>&#60;b&#62; into ε</li>") && page.contains(">0.001<") && !page.contains("NaN")
    );
}

#[test]
fn a_run_of_edits_is_one_column() {
    let columns = mistakes::align("kitten", "sittings", &Spelling::default());
    let cells: Vec<String> =
        columns.iter().map(|column| format!("{}:{}", column.expected, column.answer)).collect();
    assert_eq!(cells, ["k:s", "i:i", "t:t", "t:t", "e:i", "n:n", ":gs"]);
}

#[test]
fn weights_keep_two_digits() {
    assert_eq!(
        [0.5, 0.0123, -0.999, 120.4, 0.00002].map(label::number),
        ["0.5", "0.012", "-1", "120", "2e-5"]
    );
}

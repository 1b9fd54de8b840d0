//! Checks against other people's test files, which are read from the folder that `CUEWORK_DATA` names.

use std::path::PathBuf;

use cuework::TextId;
use cuework::command::SetText;

use crate::support::{run, simulation};

fn data(path: &str) -> PathBuf {
    std::path::absolute(std::env::var_os("CUEWORK_DATA").expect("CUEWORK_DATA is set")).unwrap().join(path)
}

#[test]
#[ignore = "needs Unicode's GraphemeBreakTest.txt"]
fn glyphs_are_unicodes_grapheme_clusters() {
    let samples = std::fs::read_to_string(data("unicode/GraphemeBreakTest.txt")).unwrap();
    let (mut simulation, mut count) = (simulation("texts.t = { text = '{sample}', values.sample = '' }"), 0);
    for line in samples.lines().filter(|line| line.starts_with('÷')) {
        let character = |code: &str| char::from_u32(u32::from_str_radix(code.trim(), 16).unwrap()).unwrap();
        let clusters = line.split('#').next().unwrap().split('÷').filter(|cluster| !cluster.trim().is_empty());
        let clusters: Vec<String> = clusters.map(|cluster| cluster.split('×').map(character).collect()).collect();
        simulation.submit(SetText::new("t").values([("sample", clusters.concat())]));
        assert!(run(&mut simulation, 1).is_empty());
        let text = simulation.text(TextId(0)).unwrap();
        let found: Vec<_> =
            text.glyphs.iter().map(|glyph| &text.plain[glyph.bytes[0] as usize..glyph.bytes[1] as usize]).collect();
        assert_eq!(found, clusters, "{line}");
        count += 1;
    }
    assert!(count > 700);
}

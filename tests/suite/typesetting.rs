//! Soft hyphens, joining across styles, variable fonts and colour emoji.

use cuework::{GlyphShape, Scene, Simulation, TextId};
use serde_json::{Value, json};

use crate::support::Shell;
use crate::trials::{require, sweep};

pub const INTER: &str = "/usr/share/fonts/truetype/inter-vf/Inter-roman.var.ttf";
pub const EMOJI: &str = "/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf";

/// A scene of these texts, in order.
fn set(fonts: &[&str], texts: impl IntoIterator<Item = Value>) -> (Scene, Simulation) {
    let texts: serde_json::Map<_, _> = (0..).map(|index| format!("t{index}")).zip(texts).collect();
    let shell = Shell::new();
    shell.write("s.json", json!({ "fonts": fonts, "texts": texts }).to_string());
    let scene = Scene::open(shell.path("s.json")).unwrap_or_else(|error| panic!("{error}"));
    (scene.clone(), Simulation::new(&scene, 1))
}

fn shapes(simulation: &Simulation, text: u32) -> &[GlyphShape] {
    simulation.text(TextId(text)).unwrap().shapes
}

#[test]
fn a_soft_hyphen_shows_just_where_a_line_ends_at_it_and_fits_the_box() {
    let breaks = std::cell::Cell::new(0);
    sweep(120, |dice| {
        let syllables: &[&str] = dice.pick(&[&["ma", "schi", "nen", "bau", "i", "werk"], &["دار", "رو", "بر", "مد"]]);
        let word = |dice: &mut crate::random::Dice| {
            Vec::from_iter((0..=dice.below(5)).map(|_| dice.pick(syllables))).join("\u{ad}")
        };
        let words = Vec::from_iter((0..=dice.below(25)).map(|_| word(dice))).join(" ");
        let (size, align) = (dice.between(10.0, 40.0), dice.pick(&["left", "right", "center"]));
        let width = size * dice.between(3.5, 14.0);
        let text = json!({ "text": words, "size": size, "width": width, "align": align });
        let (_, simulation) = set(&[], [text, json!({ "text": "-", "size": size })]);
        let (text, hyphen) = (simulation.text(TextId(0)).unwrap(), simulation.text(TextId(1)).unwrap());
        let letter =
            |glyph: usize| &text.plain[text.glyphs[glyph].bytes[0] as usize..text.glyphs[glyph].bytes[1] as usize];
        for (index, glyph) in text.glyphs.iter().enumerate() {
            let is_last = text.glyphs.get(index + 1).is_some_and(|next| next.line != glyph.line);
            let is_shown =
                text.shapes.iter().any(|shape| shape.glyph as usize == index && shape.index == hyphen.shapes[0].index);
            require!(is_shown == (is_last && letter(index) == "\u{ad}"), "glyph {index} of `{words}` at {width}");
            require!(
                !is_last || ["\u{ad}", " "].contains(&letter(index)),
                "`{words}` breaks after glyph {index} at {width}"
            );
            require!(
                !is_shown || (glyph.advance - hyphen.glyphs[0].advance).abs() < 0.01,
                "it is {} wide",
                glyph.advance
            );
            let is_within = glyph.position[0] > -0.01 && glyph.position[0] + glyph.advance < width + 0.01;
            require!(is_within || letter(index) == " ", "glyph {index} of `{words}` is outside {width}");
            breaks.update(|count| count + usize::from(is_shown));
        }
        Ok(())
    });
    assert!(breaks.get() > 100);
}

#[test]
fn arabic_letters_keep_their_joined_forms_across_a_change_of_style() {
    sweep(60, |dice| {
        let letters =
            Vec::from_iter((0..2 + dice.below(7)).map(|_| dice.pick(&["م", "ح", "ب", "س", "د", "ر", "ع", "ي"])));
        let [from, to] = [(); 2].map(|()| dice.below(letters.len() + 1));
        let (inside, lead) = (from.min(to)..from.max(to), dice.pick(&["", "go "]));
        let [before, within, after] =
            [0..inside.start, inside.clone(), inside.end..letters.len()].map(|part| letters[part].concat());
        let (tag, whole) = (dice.pick(&["b", "i"]), letters.concat());
        let texts = [format!("{before}<{tag}>{within}</>{after}"), whole.clone(), format!("<{tag}>{whole}</>")];
        let (_, simulation) = set(&[], texts.map(|text| json!({ "text": format!("{lead}{text}") })));
        for letter in 0..letters.len() {
            let form = |text: u32| {
                let own = shapes(&simulation, text).iter().find(|shape| shape.glyph as usize == lead.len() + letter);
                own.map(|shape| (shape.font, shape.index, shape.flags))
            };
            require!(
                form(0) == form(1 + u32::from(inside.contains(&letter))),
                "letter {letter} of {before}|{within}|{after}"
            );
        }
        let glyphs = &simulation.glyphs(TextId(0))[lead.len()..];
        let touch =
            glyphs.windows(2).all(|pair| (pair[1].position[0] + pair[1].advance - pair[0].position[0]).abs() < 0.01);
        require!(touch, "{before}|{within}|{after} has gaps");
        Ok(())
    });
}

#[test]
#[ignore = "needs Debian's fonts-inter-variable"]
fn a_variable_font_is_regular_and_bold_by_its_axis() {
    // The same font, with a file that says it is thin.
    let (shell, mut thin) = (Shell::new(), std::fs::read(INTER).unwrap());
    let record = thin.windows(4).position(|tag| tag == b"OS/2").unwrap();
    let table = u32::from_be_bytes(thin[record + 8..record + 12].try_into().unwrap()) as usize;
    thin[table + 4..table + 6].copy_from_slice(&100u16.to_be_bytes());
    shell.write("thin.ttf", thin);
    for font in [INTER.into(), shell.path("thin.ttf")] {
        let (_, simulation) = set(&[], ["mm", "<b>mm</>"].map(|text| json!({ "text": text, "font": font })));
        let [regular, bold] = [0, 1].map(|text| shapes(&simulation, text)[0]);
        assert_eq!([regular, bold].map(|shape| (shape.font, shape.weight())), [(4, Some(400.0)), (4, Some(700.0))]);
        assert_eq!(bold.flags & GlyphShape::EMBOLDEN, 0);
        assert!(simulation.glyphs(TextId(1))[0].advance > 1.03 * simulation.glyphs(TextId(0))[0].advance);
    }
}

#[test]
#[ignore = "needs Debian's fonts-noto-color-emoji"]
fn emoji_take_the_colour_font_and_plain_symbols_do_not() {
    let pictured = ["😀", "⚡", "❤\u{fe0f}", "1\u{fe0f}\u{20e3}", "👍🏽", "☝🏽", "👩\u{200d}🚀", "🇳🇴", "<b>😀</>"];
    let plain = ["1", "#", "©", "❤", "⚡\u{fe0e}", "é"];
    let (scene, simulation) =
        set(&[EMOJI], pictured.iter().chain(&plain).map(|text| json!({ "text": format!("a{text}b") })));
    for (index, text) in (0..).zip(pictured.iter().chain(&plain)) {
        let own: Vec<_> = shapes(&simulation, index).iter().filter(|shape| shape.glyph == 1).collect();
        assert_eq!((own[0].font, own[0].flags), (if pictured.contains(text) { 4 } else { 0 }, 0), "{text}");
        assert!(own[0].index != 0 && (own.len() == 1 || plain.contains(text)), "{text} has {own:?}");
    }
    assert_eq!(scene.warnings().len(), 0);
}

//! Texts: markup, clusters, fonts, pigment, and what playing them costs.

use cuework::command::{SetText, StopText};
use cuework::{Glyph, Scene, Simulation, TextId};
use cuework_config::text::pigment;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Shell, query, run, scene, seeded, simulation, submit};

const ONLY: TextId = TextId(0);

/// What a text shows after `set_text`, or why that failed.
fn reworded(simulation: &mut Simulation, set: SetText) -> Result<String, String> {
    simulation.submit(set);
    match run(simulation, 1).first() {
        Some(failure) => Err(failure["message"].as_str().unwrap().to_owned()),
        None => Ok(simulation.text(ONLY).unwrap().plain.to_owned()),
    }
}

/// Strings that are dense in markup, in scripts that shape, and in control characters.
fn markup() -> impl Strategy<Value = String> {
    let pieces = "< > </ /> </> <b> </b> <i> <wave> <shake amount=2> <size value=9> <wait time=1/> <event name='x'/> & &lt; \
                  &amp; { }} {{ {who} = \" ' [ لا م א 日。 \u{301} \u{200d} \u{202e} \u{2067} \u{1c} \r \n \t \0";
    let piece = prop_oneof![
        4 => prop::sample::select(pieces.split(' ').collect::<Vec<_>>()).prop_map(str::to_owned),
        1 => Just(" ".to_owned()),
        2 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn mixing_is_the_same_with_the_colours_exchanged(base in [0f32..=1.0, 0f32..=1.0, 0f32..=1.0], tint in [0f32..=1.0, 0f32..=1.0, 0f32..=1.0], share in 0..=1024u16) {
        let share = f32::from(share) / 1024.0;
        let (there, back) = (pigment::mix(base, tint, share), pigment::mix(tint, base, 1.0 - share));
        prop_assert!(there.iter().zip(back).all(|(a, b)| (0.0..=1.0).contains(a) && (a - b).abs() < 1e-5), "{there:?} {back:?}");
    }

    #[test]
    fn any_markup_is_set_or_refused_and_plain_text_survives(source in markup()) {
        let mut simulation = simulation("texts.t = { width = 90, animation = 'typewriter' }");
        let mut set = |set| reworded(&mut simulation, set);
        let escaped = source.replace('&', "&amp;").replace('<', "&lt;").replace('{', "{{").replace('}', "}}");
        prop_assert_eq!(set(SetText::new("t").text(escaped)), Ok(source.clone()));
        prop_assert_eq!(set(SetText::new("t").text("<b>{name}</>").values([("name", source.as_str())])), Ok(source.clone()));
        if let Ok(plain) = set(SetText::new("t").text(source.as_str())) {
            // Only markup is taken out, and markup here is ASCII or stands between angle brackets.
            let is_outside_tags = |(at, c): &(usize, char)| !c.is_ascii() && source[..*at].rfind('<') <= source[..*at].rfind('>');
            let mut shown = plain.chars();
            prop_assert!(source.char_indices().filter(is_outside_tags).all(|(_, c)| shown.any(|other| other == c)), "{plain:?}");
        }
        submit(&simulation, r#"{"cmd": "reveal_text", "object": "t"}"#);
        let revealed = run(&mut simulation, 1).iter().filter(|event| event["event"] == "glyph_revealed").count();
        prop_assert_eq!(revealed, simulation.glyphs(ONLY).len());
        prop_assert!(simulation.glyphs(ONLY).iter().all(|glyph| glyph.position.iter().all(|x| x.is_finite())));
    }
}

const NOTO_ARABIC: &str = "/usr/share/fonts/truetype/noto/NotoNaskhArabic-Regular.ttf";
const NOTO_CJK: &str = "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc";

fn open(scene: &Value) -> (Scene, Simulation) {
    let shell = Shell::new();
    let scene = Scene::open(shell.write("scene.json", scene.to_string()).path("scene.json")).unwrap();
    (scene.clone(), Simulation::new(&scene, 1))
}

#[test]
#[ignore = "needs Debian's fonts-noto-core"]
fn arabic_stays_joined_while_its_letters_are_tinted_apart() {
    let text = |text| json!({ "text": text, "font": NOTO_ARABIC, "play_on_start": true });
    let tinted = "<tint color=#ff0000>م</><color value=#00ff00>ح</><tint color=#0000ff>م</>د";
    let (scene, mut simulation) =
        open(&json!({ "texts": { "whole": text("محمد"), "tinted": text(tinted), "apart": text("م ح م د") } }));
    run(&mut simulation, 60);
    let [whole, tinted, apart] = [0, 1, 2].map(|id| simulation.text(TextId(id)).unwrap());
    assert_eq!(tinted.shapes, whole.shapes);
    assert!(
        tinted.shapes.iter().zip(apart.shapes).all(|(joined, alone)| joined.index != alone.index && joined.index != 0)
    );
    assert_eq!(scene.font(tinted.shapes[0].font).unwrap().0, std::fs::read(NOTO_ARABIC).unwrap());
    let colors: Vec<_> = tinted.glyphs.iter().map(|glyph| glyph.display_color).collect();
    assert_eq!(colors, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]]);
    assert!(
        tinted.glyphs.windows(2).all(|pair| (pair[1].position[0] + pair[1].advance - pair[0].position[0]).abs() < 0.01)
    );
}

#[test]
#[ignore = "needs Debian's fonts-noto-cjk"]
fn no_japanese_line_begins_with_closing_punctuation() {
    let words = "「扉を開けて、鍵を取れ。」と彼女は言った。<wave>本当に？</>はい（たぶん）、そうです！";
    let texts = (0..40)
        .map(|step| (format!("t{step}"), json!({ "text": words, "width": 130 + 9 * step, "animation": "typewriter" })));
    let (scene, simulation) = open(&json!({ "fonts": [NOTO_CJK], "texts": texts.collect::<serde_json::Map<_, _>>() }));
    for text in scene.texts().map(|(id, _)| simulation.text(id).unwrap()) {
        let firsts = text.glyphs.windows(2).filter(|pair| pair[0].line != pair[1].line);
        let firsts: String =
            firsts.map(|pair| &text.plain[pair[1].bytes[0] as usize..pair[1].bytes[1] as usize]).collect();
        assert!(firsts.chars().count() >= 2 && !firsts.contains(['、', '。', '」', '）', '？', '！']), "{firsts}");
        assert!(text.shapes.len() == text.glyphs.len() && text.shapes.iter().all(|shape| shape.index != 0));
        assert!(text.glyphs.iter().all(|glyph| glyph.position[0] + glyph.advance <= text.extent[0] + 0.01));
    }
}

#[test]
fn a_scenes_style_is_the_tags_that_it_stands_for() {
    let simulation = simulation(
        r##"text_styles = { loud = { bold = true, color = "#ff0000", size = 50 }, calm = { bold = false, italic = true } }
        texts.short.text = 'a<loud>b<calm>c</></>d'
        texts.long.text = 'a<size value=50><color value="#ff0000"><b>b</><i>c</></></>d'"##,
    );
    let [short, long] = [0, 1].map(|id| simulation.text(TextId(id)).unwrap());
    assert_eq!((&short.glyphs, &short.shapes), (&long.glyphs, &long.shapes));
    assert_eq!(Vec::from_iter(short.shapes.iter().map(|shape| shape.font)), [0, 1, 2, 0]);
}

#[test]
fn styles_choose_the_built_in_faces_and_only_still_text_has_ligatures() {
    let simulation =
        simulation("[texts]\nstyled.text = 'a<b>a<i>a</></><i>a</>'\nstill.text = 'fi'\nmoving.text = '<wave>fi</>'");
    let [styled, still, moving] = [0, 1, 2].map(|id| simulation.text(TextId(id)).unwrap());
    assert_eq!(
        styled.shapes.iter().map(|shape| (shape.font, shape.flags)).collect::<Vec<_>>(),
        [(0, 0), (1, 0), (3, 0), (2, 0)]
    );
    assert_eq!((still.shapes.len(), still.glyphs.len(), moving.shapes.len()), (1, 2, 2));
    assert!(simulation.text(TextId(3)).is_none());
}

const CHATTER: &str = r#"
[texts.a]
text = "<shake>Mind</> the <rainbow><wave>gap</></>, {who}.<wait time=0.2/> <pop_in>Now!</><event name='end'/>"
values.who = "Ada"
animation = "typewriter"
anchors = [{ id = "gap", snippet = "gap" }]
play_on_start = true
[texts.b]
text = "<fade_in><tint>one</></> <fade_out>two</>"
direction = "ping_pong"
loop = true
duration = 0.9
play_on_start = true
"#;

#[test]
fn evaluation_allocates_nothing() {
    let mut simulation = simulation(CHATTER);
    let frame = |simulation: &mut Simulation| {
        simulation.step().unwrap();
        simulation.events().count() + simulation.glyphs(ONLY).iter().filter(|glyph| glyph.has(Glyph::STARTED)).count()
    };
    // The first laps give the event buffers their size.
    (0..240).for_each(|_| _ = frame(&mut simulation));
    let before = simulation.glyphs(ONLY).to_vec();
    let allocations = allocation_counter::measure(|| assert!((0..250).all(|_| frame(&mut simulation) > 0)));
    assert_eq!(allocations.count_total, 0);
    assert_ne!(simulation.glyphs(ONLY), before);
}

#[test]
fn a_text_at_rest_gets_no_mail() {
    let mut simulation = simulation(CHATTER);
    assert_eq!(crate::support::trace(|| drop(run(&mut simulation, 1))).matches("mail=\"Advance\"").count(), 2);
    submit(&simulation, r#"{"cmd": "pause_text", "object": "a"}"#);
    simulation.submit(StopText::new("b"));
    run(&mut simulation, 1);
    let trace = crate::support::trace(|| drop(run(&mut simulation, 1)));
    assert!(trace.contains("advance") && !trace.contains("texts") && !trace.contains("mail"), "{trace}");
}

/// If a change is meant to alter this, raise `SIMULATION_VERSION` with it.
#[test]
fn texts_keep_their_hashes_and_glyphs_on_any_thread_count_and_when_rewound() {
    let outcome = |(threads, is_rewound)| {
        let (mut simulation, mut seen) = (Simulation::spread_thin(&scene(CHATTER), threads), String::new());
        simulation.set_sync_test(is_rewound);
        crate::support::record_pinned(&mut simulation, "texts", threads == 1);
        for (steps, command) in [
            (20, r#""set_text_speed", "cps": 40"#),
            (9, r#""set_text_speed", "duration": 3"#),
            (30, r#""set_text", "values": {"who": "Zoë"}"#),
            (2, r#""play_text""#),
            (11, r#""reveal_text""#),
            (40, r#""finish_text""#),
            (5, r#""stop_text""#),
        ] {
            (0..steps).for_each(|_| {
                seen += &json!([run(&mut simulation, 1), query(&simulation, "a"), query(&simulation, "b")]).to_string()
            });
            submit(&simulation, &format!(r#"{{"object": "a", "cmd": {command}}}"#));
        }
        format!("{:016x} {:016x}", simulation.hash(), xxhash_rust::xxh3::xxh3_64(seen.as_bytes()))
    };
    let outcomes = [(1, false), (2, false), (8, false), (2, true)].map(outcome);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    assert_eq!([&outcomes[0]], ["a237029bcbecf600 6369e77710564a54"]);
}

#[test]
fn a_save_resumes_mid_word_in_a_patched_level() {
    let (mut before, shell) = (simulation(CHATTER), Shell::new());
    submit(&before, r#"{"cmd": "set_text", "object": "a", "values": {"who": "Grace"}}"#);
    submit(&before, r#"{"cmd": "play_text", "object": "a"}"#);
    run(&mut before, 20);
    submit(&before, r#"{"cmd": "set_text_speed", "object": "a", "cps": 7}"#);
    run(&mut before, 20);
    before.save(shell.path("a.save")).unwrap();

    let mut after = simulation(&format!("texts.new.text = 'first'\n{CHATTER}"));
    after.load(shell.path("a.save")).unwrap();
    assert_eq!(query(&after, "a"), query(&before, "a"));
    assert_eq!(run(&mut after, 200), run(&mut before, 200));
    assert!(
        (query(&after, "b")["time"].as_f64().unwrap() - query(&before, "b")["time"].as_f64().unwrap()).abs() < 1e-6
    );

    let mut rewritten = simulation(&CHATTER.replace("Mind", "Watch").replace("texts.b", "texts.c"));
    rewritten.load(shell.path("a.save")).unwrap();
    assert_eq!(query(&rewritten, "a")["plain"], "Watch the gap, Grace. Now!");
    assert_eq!(query(&rewritten, "a")["anchors"]["gap"]["offset"], 10);
    assert_eq!(
        run(&mut rewritten, 0),
        [json!({ "tick": 40, "event": "state_dropped", "object": "b", "what": "text" })]
    );
}

#[test]
fn mistakes_are_refused_by_name() {
    let layer = |keys: &str| format!("[[text_animations.a.intro.layers]]\n{keys}");
    for (text, words) in [
        (format!("texts.t.text = '{}'", "<b>".repeat(33)), "nested more than 32"),
        ("text_styles.s.size = 0".to_owned(), "pixels above 0"),
        ("text_styles.wait = {}".to_owned(), "already is a tag"),
        ("text_styles.s = {}\ntexts.t.text = '<s x=1>a</s>'".to_owned(), "takes no attributes"),
        ("texts.t.font = 'lost.ttf'".to_owned(), "cannot read `lost.ttf`"),
        ("texts.t.font = 'Comic Sans'".to_owned(), "no font `Comic Sans`"),
        ("fonts = ['scene.toml']".to_owned(), "`scene.toml` is not a usable font"),
        ("texts.t.text = '<wave hieght=2>a</>'".to_owned(), "did you mean `height`"),
        ("texts.t.text = '<wave height=tall>a</>'".to_owned(), "write a number"),
        (
            "texts.t.text = '<wave speed=0>a</>'".to_owned(),
            "with these attributes, the animation's `speed` cannot be 0",
        ),
        ("texts.t.text = '<wait time=-1/>'".to_owned(), "`time` cannot be `-1`"),
        ("texts.t.text = '<img src=lost.png/>'".to_owned(), "cannot read `lost.png`"),
        ("texts.t.size = 0".to_owned(), "`size` is out of range"),
        ("texts.t = {}\nobjects.T = {}".to_owned(), "both an object and a text"),
        ("texts.t.attach = { object = 'o', node = 'Lid' }\nobjects.o = {}".to_owned(), "no node `Lid`"),
        ("text_tags.x = { animation = 'wave', params.depth = 1 }".to_owned(), "no parameter `depth`"),
        ("text_animations.wait = {}".to_owned(), "already is a tag `<wait>`"),
        (layer("curves.opacity = [[0, '$fade']]"), "no parameter `fade`"),
        (layer("curves.opactiy = [[0, 1]]"), "did you mean `opacity`"),
        (layer("curves.opacity = [{ time = 0, value = 1, interpp = 'cubic' }]"), "did you mean `interp`"),
        (layer("curves.opacity = [[-1, 1]]"), "`time` cannot be -1"),
        (layer("curves.opacity = [[0, 1]]\nloops = 0"), "no length"),
    ] {
        Shell::new().write("scene.toml", text).cuework(&["check", "scene.toml"]).expect(2, &["scene.toml:", words]);
    }
    let mut simulation = simulation("texts.t.text = 'kept'");
    let refusal = reworded(&mut simulation, SetText::new("t").text("é <wave depth=1>")).unwrap_err();
    assert!(refusal.contains("no parameter `depth` (at `depth=1`, character 9)"), "{refusal}");
    assert_eq!(query(&simulation, "t")["plain"], "kept");
}

#[test]
fn doubtful_markup_is_warned_of_at_its_place() {
    let scene = scene("texts.t.text = '<wvae>a</> </b> {nmae} <i>'\ntexts.t.values.name = 1");
    let found: Vec<_> = scene.warnings().iter().map(|fault| (fault.column, fault.help.as_str())).collect();
    assert_eq!(found.iter().map(|(column, _)| *column).collect::<Vec<_>>(), [17, 28, 33, 40]);
    assert_eq!([found[0].1, found[2].1], ["did you mean `wave`?", "did you mean `name`?"]);
}

#[test]
fn a_style_inside_a_right_to_left_word_keeps_its_letters_in_order() {
    for text in ["<b>ש</b>לום", "של<i>ו</i>ם", "a <b>ש</b>לום"] {
        let view = query(&simulation(&format!("texts.t.text = '{text}'")), "t");
        let lefts: Vec<_> =
            view["glyphs"].as_array().unwrap().iter().map(|glyph| glyph["position"][0].as_f64().unwrap()).collect();
        assert!(lefts[lefts.len() - 4..].is_sorted_by(|a, b| a > b), "{text}: {lefts:?}");
    }
}

#[test]
fn set_text_refuses_an_image_that_the_scene_lacks() {
    let mut simulation = crate::support::open("texts.t.text = '<img src=\"dot.png\"/>'", &[]);
    let show = |path| SetText::new("t").text(format!("a<img src='{path}'/>"));
    assert_eq!(reworded(&mut simulation, show("dot.png")).unwrap(), "a\u{fffc}");
    assert!(reworded(&mut simulation, show("other.png")).unwrap_err().contains("`other.png`"));
}

#[test]
fn a_stage_played_backwards_shows_its_forward_frames_in_the_other_order() {
    for seed in 0..24 {
        let dice = &mut crate::random::Dice(seed);
        let (stage, hides) = (dice.pick(&["intro", "default", "outro"]), dice.one_in(2));
        let (glyphs, [wait, delay, length]) = (1 + dice.below(6), [dice.below(4), dice.below(4), 1 + dice.below(9)]);
        let frames = |direction: &str| {
            let curves = json!({ "translation_y": [[0, 9], [length as f64 / 50.0, 1]] });
            let def = json!({
                "direction": direction, "start_delay": wait as f64 / 50.0, "glyph_delay": delay as f64 / 50.0,
                "hide_first_frame": hides, "layers": [{ "curves": curves }],
            });
            let text = json!({ "text": "x".repeat(glyphs), "animation": "own" });
            let mut world = simulation(
                &json!({ "tick_rate": 50, "text_animations": { "own": { stage: def } }, "texts": { "t": text } })
                    .to_string(),
            );
            world.submit(cuework::command::PlayText::new("t"));
            let mut frames = Vec::new();
            loop {
                let is_over = run(&mut world, 1).iter().any(|event| event["event"] == "text_completed");
                let states = world.glyphs(ONLY).iter().map(|glyph| (glyph.state.translation[1], glyph.state.opacity));
                frames.push(states.collect::<Vec<_>>());
                if is_over {
                    return frames;
                }
            }
        };
        // The first frame of each is one step in, so the way back lacks the end and has time 0.
        let [forward, reverse, both] = ["forward", "reverse", "ping_pong"].map(frames);
        assert_eq!(forward.len(), wait + delay * (glyphs - 1) + length);
        let (rest, back) = reverse.split_last().unwrap();
        assert!(forward.iter().rev().skip(1).eq(back), "seed {seed}");
        assert!(rest.iter().all(|&(_, opacity)| (opacity == 0.0) == hides), "seed {seed}");
        assert_eq!(both, [forward, reverse].concat(), "seed {seed}");
    }
}

//! Fluent files, and each viewer's own language.

use serde_json::{Value, json};

use super::{compile, of_kind, open, refuses, warnings};
use crate::support::{read, run, submit};
use crate::trials::{require, sweep};

fn view(simulation: &cuework::Simulation, object: &str, locale: &str) -> Value {
    read(simulation, json!({ "cmd": "query", "object": object, "locale": locale }))
}

#[test]
fn an_event_and_an_anchor_land_on_their_words_in_every_language() {
    sweep(60, |dice| {
        let lengths = [(); 6].map(|()| 1 + dice.below(25));
        let [en, de] = [("a", "wyrm", 0), ("b", "Drache", 3)].map(|(filler, word, at)| {
            let [first, second, third] = [0, 1, 2].map(|part| filler.repeat(lengths[at + part]));
            format!("line = {first}<event name=boom/>!{second}{word}{third}\n    .beast = {word}\n")
        });
        let pace = if dice.one_in(2) {
            format!("cps = {}", 5 + dice.below(50))
        } else {
            format!("duration = {}", 1 + dice.below(3))
        };
        let scene = format!(
            "locales = {{ en = 'en.ftl', de = 'de.ftl' }}\n[texts.t]\nmessage = 'line'\nanimation = 'typewriter'\n\
             play_on_start = true\n{pace}\nanchors = [{{ id = 'beast', snippet = 'wyrm' }}]"
        );
        let mut simulation =
            cuework::Simulation::new(&compile(&[("s.toml", &scene), ("en.ftl", &en), ("de.ftl", &de)]).unwrap(), 1);
        let offsets = [0, 3].map(|at| lengths[at] + 1 + lengths[at + 1]);
        let (mut has_boomed, mut last) = (false, 0);
        while !simulation.is_settled() {
            has_boomed |= !of_kind(&run(&mut simulation, 1), "text_event").is_empty();
            let views = ["en", "de"].map(|locale| view(&simulation, "t", locale));
            let [english, german] = views.each_ref().map(|view| view["revealed"].as_u64().unwrap() as usize);
            require!(
                (german > lengths[3]) == has_boomed,
                "{lengths:?}: {german} glyphs, and the event is {has_boomed}"
            );
            require!((english > offsets[0]) == (german > offsets[1]), "{lengths:?}: {english} and {german} glyphs");
            require!(german >= last && views[1]["anchors"]["beast"]["offset"] == offsets[1], "{}", views[1]["anchors"]);
            last = german;
        }
        require!(last == offsets[1] + 6 + lengths[5], "{lengths:?}: {last} glyphs at the end");
        Ok(())
    });
}

const SCENE: &str = r#"
    locales = { en = "en.ftl", ru = "ru.ftl", de = "de.ftl", de-AT = "at.ftl" }
    texts.purse = { message = "coins", values.count = 21 }
    texts.sign = { message = "hello", values.who = "Ada" }
    objects.player.interactor = {}
    objects.door = { position = [0, 0, -1], vars.count = 2, groups.Open = { label = "open", hint = "coins", gates = ["{count>5}"] } }"#;

const FILES: [(&str, &str); 5] = [
    ("s.toml", SCENE),
    (
        "en.ftl",
        "coins = { $count ->\n [one] One coin\n *[other] { $count } coins\n}\nhello = <b>Hello</>, { $who }\nopen = Open\n",
    ),
    (
        "ru.ftl",
        "coins = { $count ->\n [one] { $count } монета\n [few] { $count } монеты\n *[many] { $count } монет\n}\nold = x\n",
    ),
    ("de.ftl", "-hi = Hallo\nhello = { -hi }, { $who }\nopen = Öffnen\n"),
    ("at.ftl", "\u{feff}hello = Servus und { -hi }, { $who }\r\n"),
];

#[test]
fn a_message_falls_back_by_language_and_keeps_its_own_plurals() {
    let simulation = open(&FILES);
    for (text, locale, plain) in [
        ("purse", "ru-RU", "21 монета"),
        ("purse", "de", "21 coins"),
        ("sign", "de_AT", "Servus und Hallo, Ada"),
        ("sign", "de-CH", "Hallo, Ada"),
        ("sign", "ru", "Hello, Ada"),
        ("sign", "ja", "Hello, Ada"),
    ] {
        assert_eq!(view(&simulation, text, locale)["plain"], plain, "{locale}");
    }
    assert_eq!(view(&simulation, "door", "de-AT")["points"][0]["choices"][0]["label"], "Öffnen");
    assert!(simulation.read(cuework::command::Query::new().object("sign").locale("not a tag")).is_err());
}

#[test]
fn a_viewers_language_changes_what_it_reads_and_no_hash() {
    let [mut english, mut russian] = [open(&FILES), open(&FILES)];
    russian.set_locale(Some("ru")).unwrap();
    let hints = [&mut english, &mut russian].map(|simulation| {
        submit(simulation, r#"{"cmd":"interact","object":"door"}"#);
        submit(simulation, r#"{"cmd":"set_text","object":"purse","values":{"count":5}}"#);
        of_kind(&run(simulation, 2), "action_rejected")[0]["hint"].clone()
    });
    assert_eq!(hints, ["2 coins", "2 монеты"]);
    russian.load_bytes(&english.save_bytes().unwrap()).unwrap();
    assert_eq!(russian.text(cuework::TextId(0)).unwrap().plain, "5 монет");
    assert_eq!(
        russian.engine().draw_list(0, &[]).unwrap().prompt.unwrap().choices[0].message.as_deref(),
        Some("2 монеты")
    );
    assert_eq!(english.hash(), russian.hash());
    let mut edited = FILES;
    edited[2].1 = "coins = { $count }";
    assert_eq!(open(&edited).hash(), open(&FILES).hash());
}

#[test]
fn what_a_player_typed_stays_plain_text() {
    let mut simulation = open(&FILES);
    for who in ["<wait time=99/>", "</><img src='x.png'/>", "{who} {{ { $count }", "&lt; \"'", "<b"] {
        submit(&simulation, &json!({ "cmd": "set_text", "object": "sign", "values": { "who": who } }).to_string());
        run(&mut simulation, 1);
        assert_eq!(
            ["en", "de"].map(|locale| view(&simulation, "sign", locale)["plain"].clone()),
            [format!("Hello, {who}"), format!("Hallo, {who}")]
        );
    }
}

#[test]
fn check_lists_missing_and_unused_messages() {
    let expected = [
        "s.toml:2 `ru` lacks the message `hello`",
        "s.toml:2 `ru` lacks the message `open`",
        "s.toml:2 `de` lacks the message `coins`",
        "s.toml:2 `de-AT` lacks the message `coins`",
        "ru.ftl:6 nothing in the scene uses the message `old`",
    ];
    assert_eq!(warnings(&FILES), expected);
}

#[test]
fn a_bad_fluent_file_is_refused_at_its_line() {
    let deep = format!("a = 1\nb = {}", "{\n".repeat(100_000));
    for (english, words) in [
        ("a = 1\nb = { $x", ["en.ftl:2", "not Fluent"]),
        ("a = 1\na = 2", ["en.ftl:2", "already"]),
        ("a = { DATE($x) }", ["en.ftl:1", "no function"]),
        ("a = { NUMBER(1, minimumFractionDigits: 99999999999) }", ["en.ftl:1", "out of range"]),
        ("a = { 99999999999999999999999 ->\n *[one] x\n}", ["en.ftl:1", "digits"]),
        ("a = <wave depth=1>x</>", ["en.ftl:1", "depth"]),
        ("ab = 1", ["s.toml:2", "no message `a`"]),
        (&deep, ["en.ftl:", "brackets"]),
    ] {
        refuses(&[("s.toml", "locales.en = 'en.ftl'\ntexts.t.message = 'a'"), ("en.ftl", english)], &words);
    }
    refuses(&[("s.toml", "locales.english = []")], &["s.toml:1", "not a language tag"]);
}

#[test]
fn a_damaged_fluent_file_is_used_or_refused() {
    const WHOLE: &str = "-name = { $case ->\n *[a] Zoë\n [b] 龍\n }\n  .sex = f\nb = { \"\\u00e9\" }{ a.x }\na = { NUMBER($n, minimumFractionDigits: 2, type: \"ordinal\") ->\n [0] none\n [one] <event name='e'/>{ -name(case: \"b\") }\n *[other] { $n } { b } { -name.sex ->\n *[f] <b>x</b>\n }\n }\n  .x = y\n";
    const SCENE: &str = "locales = { en = 'en.ftl', pl = 'pl.ftl' }
        texts.t = { message = 'a', values.n = 1, play_on_start = true, anchors = [{ id = 'x', snippet = '龍' }] }";
    sweep(1_500, |dice| {
        let mut letters: Vec<_> = WHOLE.chars().collect();
        for _ in 0..1 + dice.below(3) {
            let (at, from) = (dice.below(letters.len()), dice.below(letters.len()));
            match dice.below(3) {
                0 => drop(letters.remove(at)),
                1 => letters
                    .insert(at, dice.pick(&['\r', '\n', '\t', '\\', '"', '{', '}', '-', '9', '.', 'é', 'a', 'b'])),
                _ => letters[at] = letters[from],
            }
        }
        let damaged = String::from_iter(letters);
        let [english, polish] = if dice.one_in(2) { [&damaged, WHOLE] } else { [WHOLE, &damaged] };
        match compile(&[("s.toml", SCENE), ("en.ftl", english), ("pl.ftl", polish)]) {
            Ok(scene) => {
                let mut simulation = cuework::Simulation::new(&scene, 1);
                let count = dice.pick(&[0.0, 1.0, -2.5, 1e-300, 0.1 + 0.2, 9e14, 1e300]);
                submit(&simulation, &json!({ "cmd": "set_text", "object": "t", "values": { "n": count } }).to_string());
                run(&mut simulation, 3);
                require!(view(&simulation, "t", "pl")["plain"].is_string(), "{damaged}");
            }
            Err(error) => require!(error.to_string().contains(" --> "), "{error}"),
        }
        Ok(())
    });
}

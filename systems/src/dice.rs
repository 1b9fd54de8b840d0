//! Loaded dice, by which `explore` tries each outcome of a script's random draws. They belong to a thread.
#![cfg_attr(not(feature = "script"), allow(dead_code, reason = "only scripts draw"))]

use std::cell::RefCell;

use cuework_config::TemplateId;

/// One call of `math.random`.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    /// Whose script made it.
    pub template: TemplateId,
    /// How many whole numbers it can give, or 0 for a fraction.
    pub sides: u64,
    /// Where the stream stood, which tells a callback that is run again from a new one.
    stream: i64,
}

/// The outcomes to give, and the draws that have been made.
pub(crate) struct Dice {
    /// From 0, or for a fraction in 2⁻⁵³. Draws beyond these give 0.
    outcomes: Vec<u64>,
    pub draws: Vec<Draw>,
    /// For each template, whether its draws are loaded.
    is_loaded: Vec<bool>,
    /// The template of the script that is running, and the position of its first draw.
    caller: Option<(TemplateId, usize)>,
}

impl Dice {
    pub fn new(outcomes: Vec<u64>, is_loaded: Vec<bool>) -> Self {
        Self { outcomes, draws: Vec::new(), is_loaded, caller: None }
    }
}

thread_local! {
    static DICE: RefCell<Option<Dice>> = const { RefCell::new(None) };
}

/// Has `dice` decide the draws that `work` leads to.
pub(crate) fn with_dice<T>(dice: &mut Option<Dice>, work: impl FnOnce() -> T) -> T {
    DICE.set(dice.take());
    let result = work();
    *dice = DICE.take();
    result
}

/// Notes whose callback runs next.
pub(crate) fn hand_to(template: TemplateId) {
    DICE.with_borrow_mut(|dice| {
        if let Some(dice) = dice {
            dice.caller = dice.is_loaded[template.get()].then_some((template, dice.draws.len()));
        }
    });
}

/// The outcome of the draw at a place in the stream, if it is loaded.
pub(crate) fn roll(stream: i64, sides: u64) -> Option<u64> {
    DICE.with_borrow_mut(|dice| {
        let dice = dice.as_mut()?;
        let (template, first) = dice.caller?;
        let index = first + dice.draws[first..].iter().take_while(|draw| draw.stream != stream).count();
        dice.draws.extend((index == dice.draws.len()).then_some(Draw { template, sides, stream }));
        let outcome = dice.outcomes.get(index).copied().unwrap_or(0);
        Some(if sides == 0 { outcome } else { outcome % sides })
    })
}

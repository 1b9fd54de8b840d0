//! The page's files, which are built into the binary.

macro_rules! files {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

/// The page itself.
pub const INDEX: &str = include_str!("page/index.html");

/// The path and text of each file that it loads.
pub const FILES: &[(&str, &str)] = &files! {
    "icon.svg" "main.js"
    "core/address.js" "core/answers.js" "core/client.js" "core/dom.js" "core/feed.js" "core/format.js" "core/notice.js" "core/orders.js"
    "core/session.js" "core/stream.js" "core/theme.js" "core/time.js" "core/ui.js"
    "editor/answers.js" "editor/clipboard.js" "editor/edits.js" "editor/form/fields.js" "editor/form/form.js"
    "editor/form/schema.js" "editor/form/suggestions.js" "editor/frame.js" "editor/graph/canvas.js"
    "editor/graph/logic.js" "editor/graph/machine.js" "editor/graph/particles.js" "editor/graph/view.js"
    "editor/outline.js" "editor/paths.js" "editor/plot.js" "editor/problems.js" "editor/properties.js"
    "editor/scene/gizmo.js" "editor/scene/library.js" "editor/scene/play.js" "editor/scene/view.js"
    "editor/scene/viewport.js" "editor/source.js" "editor/text/curves.js" "editor/text/view.js" "editor/timeline.js"
    "panels/command.js" "panels/events.js" "panels/header.js" "panels/inspector.js" "panels/mail.js" "panels/map.js"
    "panels/plan.js" "panels/scene.js" "panels/scrubber.js" "panels/shortcuts.js" "panels/state.js" "panels/systems.js"
    "panels/token.js"
    "panels/trace.js" "panels/transport.js" "panels/tree.js" "panels/warnings.js" "panels/waterfall.js" "panels/why.js"
    "panels/wiring.js" "panels/workspace.js"
    "previews/blend.js" "previews/clip.js" "previews/emitter.js" "previews/group.js" "previews/machine.js"
    "previews/player.js" "previews/text.js" "previews/view.js" "previews/viewport.js"
    "style/editor.css" "style/figures.css" "style/frame.css" "style/panels.css" "style/theme.css"
    "widgets/canvas.js" "widgets/controls.js" "widgets/figure.js" "widgets/gestures.js" "widgets/icons.js"
    "widgets/layered.js" "widgets/orbit.js" "widgets/picture.js" "widgets/rows.js" "widgets/tooltips.js"
    "widgets/values.js" "widgets/vectors.js"
};

//! `cuework edit`.

use std::net::SocketAddr;
use std::path::PathBuf;

use cuework_inspect::edit::{Editor, Project};

use super::{Outcome, Stop};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scene file, or a model to look at by itself.
    scene: PathBuf,
    /// Where to serve the page, on loopback. [default: a free port]
    #[arg(long, value_name = "HOST:PORT", value_parser = super::serve::address)]
    listen: Option<SocketAddr>,
    /// Only print the page's address, and open no browser.
    #[arg(long)]
    no_browser: bool,
}

fn open_in_browser(url: &str) {
    let program = match std::env::consts::OS {
        "windows" => "explorer",
        "macos" => "open",
        _ => "xdg-open",
    };
    let mut command = std::process::Command::new(program);
    command
        .arg(url)
        .stdin(std::process::Stdio::null())
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null());
    std::thread::spawn(move || {
        if !command.status().is_ok_and(|status| status.success() || cfg!(windows)) {
            super::remark("note: open that address in a browser");
        }
    });
}

pub fn main(arguments: &Arguments) -> Outcome {
    let project = Project::open(&arguments.scene).map_err(crate::Error::from)?;
    let refuse = |why: String| Stop::BadInput(format!("error: {why}"));
    let editor = Editor::start(project, super::explore::report)
        .map_err(|error| refuse(format!("cannot start a thread: {error}")))?;
    let address = arguments.listen.unwrap_or(([127, 0, 0, 1], 0).into());
    let dashboard = cuework_server::Dashboard::of_editor(editor, address, crate::simulation::dashboard::painter());
    let dashboard = dashboard.map_err(refuse)?;
    let ready = || {
        super::serve::announce(dashboard.url().trim_end_matches('/'));
        if !arguments.no_browser {
            open_in_browser(&dashboard.url());
        }
    };
    dashboard.wait_for_signal(ready).map_err(super::serve::deaf)
}

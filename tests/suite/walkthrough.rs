//! Follows a page of the manual as its reader would.
//!
//! In a `console` block, a line after `$ ` is run, and what it prints must hold the pieces between the `…`s of the lines
//! below. A `toml` block is `scene.toml`, unless its fence says `append`, `under TABLE` or `as FILE`.

use std::path::PathBuf;
use std::process::Command;

#[cfg(feature = "server")]
use crate::server::Served;
use crate::support::{Shell, repo};

struct Reader {
    shell: Shell,
    folder: PathBuf,
    #[cfg(feature = "server")]
    server: Option<Served>,
}

impl Reader {
    fn edit(&self, how: &[&str], block: &str) {
        let scene = || std::fs::read_to_string(self.folder.join("scene.toml")).unwrap();
        let (file, text) = match how {
            [] => ("scene.toml", block.to_owned()),
            ["as", file] => (*file, block.to_owned()),
            ["append"] => ("scene.toml", scene() + block),
            ["under", table] => {
                ("scene.toml", scene().replace(&format!("[{table}]\n"), &format!("[{table}]\n{block}")))
            }
            _ => panic!("what is a `toml {how:?}` block?"),
        };
        std::fs::write(self.folder.join(file), text).unwrap();
    }

    fn type_in(&mut self, line: &str, printed: &str) {
        if let Some(folder) = line.strip_prefix("cd ") {
            return self.folder.push(folder);
        }
        let line = line
            .replace("cuework ", concat!(env!("CARGO_BIN_EXE_cuework"), " "))
            .replace("examples/", &repo("examples/").display().to_string());
        let mut command = Command::new("sh");
        command.current_dir(self.shell.path("").join(&self.folder)).env("no_proxy", "*").arg("-c");
        #[cfg(feature = "server")]
        if line.contains(" serve ") {
            drop(self.server.take());
            command.arg(format!("exec {} --listen 127.0.0.1:0", line.trim_end_matches('&')));
            return self.server = Some(Served::spawn(&self.shell, command));
        }
        #[cfg(feature = "server")]
        let line = line.replace("localhost:7750", self.server.as_ref().map_or("127.0.0.1:0", |server| &server.address));
        let output = command.arg(format!("exec 2>&1; {line}")).output().unwrap();
        let found = String::from_utf8(output.stdout).unwrap();
        let is_as_shown = printed.split(['…', '\n']).try_fold(&*found, |rest, piece| Some(rest.split_once(piece)?.1));
        let status = i32::from(printed.contains("Dead end"));
        assert!(output.status.code() == Some(status) && is_as_shown.is_some(), "$ {line}\n{printed}\nfound:\n{found}");
    }
}

fn follow(page: &str) {
    let (shell, text) = (Shell::new(), std::fs::read_to_string(repo(page)).unwrap());
    let mut reader = Reader {
        folder: shell.path(""),
        shell,
        #[cfg(feature = "server")]
        server: None,
    };
    let mut count = 0;
    for (fence, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        match fence.split(' ').collect::<Vec<_>>()[..] {
            ["toml", ref how @ ..] => reader.edit(how, block),
            ["console"] => {
                for (line, printed) in block.split("$ ").filter_map(|example| example.split_once('\n')) {
                    reader.type_in(line, printed);
                    count += 1;
                }
            }
            _ => {}
        }
    }
    assert!(count >= 2, "{page} has only {count} examples");
}

#[test]
fn the_tutorial_and_the_tools_pages_do_as_they_say() {
    ["docs/tutorial.md", "docs/explore.md", "docs/inspecting.md"].into_iter().for_each(follow);
}

#[test]
#[cfg(feature = "server")]
#[ignore = "needs curl and openssl"]
fn the_servers_pages_do_as_they_say() {
    ["docs/server.md", "docs/protocol.md", "docs/online.md"].into_iter().for_each(follow);
}

//! The C header.

use crate::support::repo;

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(repo("io/c/cbindgen.toml")).unwrap();
    let (mut made, path) = (Vec::new(), repo("io/c/include/cuework.h"));
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(repo("io/c/src/lib.rs"))
        .with_src(repo("render/frame/src/records/mod.rs"))
        .generate()
        .unwrap()
        .write(&mut made);
    if std::env::var_os("CUEWORK_BLESS").is_some() {
        std::fs::write(&path, &made).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == made, "run `CUEWORK_BLESS=1 cargo test header`");
}

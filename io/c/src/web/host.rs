//! What the page does for the module. `io/web/src/runtime.js` has the other side.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use cuework::AssetReader;
use cuework::net::{Delivery, Packet, Transport};

// Whatever gives bytes leaves them pending: a file, a message, or why there is none.
#[link(wasm_import_module = "cuework")]
unsafe extern "C" {
    safe fn pending_length() -> usize;
    fn take_pending(into: *mut u8);
    safe fn release(id: u32);
    safe fn seconds() -> f64;
    safe fn random() -> f64;
    fn report_fault(text: *const u8, length: usize);
    fn read_file(id: u32, path: *const u8, length: usize) -> bool;
    safe fn read_font(index: usize) -> bool;
    fn send(id: u32, bytes: *const u8, length: usize, is_text: bool);
    fn receive(id: u32, age: *mut f64) -> u32;
    fn has_fetched(id: u32, hashes: *const u8, length: usize) -> bool;
}

fn pending() -> Vec<u8> {
    let mut bytes = vec![0; pending_length()];
    unsafe { take_pending(bytes.as_mut_ptr()) };
    bytes
}

fn pending_text() -> String {
    String::from_utf8_lossy(&pending()).into_owned()
}

fn fonts() -> Option<[&'static [u8]; 4]> {
    static FONTS: OnceLock<Vec<Vec<u8>>> = OnceLock::new();
    let read = || (0..4).map(|index| read_font(index).then(pending)).collect::<Option<Vec<_>>>();
    let faces = FONTS.get().or_else(|| read().map(|faces| FONTS.get_or_init(|| faces)))?;
    Some(std::array::from_fn(|index| &faces[index][..]))
}

pub(super) fn start() {
    cuework::set_font_source(fonts);
    cuework::net::set_clock(|| Duration::from_secs_f64(seconds()));
    // A panic cannot unwind here, so the page is told of it just before the module stops.
    std::panic::set_hook(Box::new(|panic| {
        let text = panic.to_string();
        unsafe { report_fault(text.as_ptr(), text.len()) };
    }));
}

/// A store of files or a socket, which the page keeps until this is dropped.
pub(super) struct Lent(pub u32);

impl Drop for Lent {
    fn drop(&mut self) {
        release(self.0);
    }
}

impl AssetReader for Lent {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.file(path).map_err(io::Error::other)
    }
}

impl Transport for Lent {
    fn send(&mut self, packet: Packet) {
        let (bytes, is_text) = match &packet {
            Packet::Text(text) => (text.as_bytes(), true),
            Packet::Binary(bytes) => (&bytes[..], false),
        };
        unsafe { send(self.0, bytes.as_ptr(), bytes.len(), is_text) };
    }

    fn receive(&mut self) -> Option<(Delivery, Duration)> {
        let mut age = 0.0;
        let delivery = match unsafe { receive(self.0, &raw mut age) } {
            0 => return None,
            1 => Delivery::Opened,
            2 => Delivery::Packet(Packet::Text(pending_text())),
            3 => Delivery::Packet(Packet::Binary(pending())),
            4 => Delivery::Closed(pending_text()),
            _ => Delivery::Ended(pending_text()),
        };
        Some((delivery, Duration::try_from_secs_f64(age).unwrap_or_default()))
    }

    fn has_fetched(&mut self, hashes: &[&str]) -> bool {
        let hashes = hashes.join(" ");
        unsafe { has_fetched(self.0, hashes.as_ptr(), hashes.len()) }
    }

    fn file(&self, name: &str) -> Result<Vec<u8>, String> {
        if unsafe { read_file(self.0, name.as_ptr(), name.len()) } { Ok(pending()) } else { Err(pending_text()) }
    }

    fn random(&self) -> u64 {
        (random() * u64::MAX as f64) as u64
    }
}

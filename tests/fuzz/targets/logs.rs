#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| _ = cuework_fuzz::logs(data));

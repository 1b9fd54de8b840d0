#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    cuework_fuzz::sounds(data);
});

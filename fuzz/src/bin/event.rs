#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hookbox_fuzz::event(input));

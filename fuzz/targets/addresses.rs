//! Feeds arbitrary bytes to the check that the property tests share.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    tfinit::internals::check::addresses(input);
});

//! Seeded property tests of the parsers, through the checks that the fuzz targets share.

mod addresses;
mod constraints;
mod hcl1;
mod hcl_grammar;
mod lock_file;
mod outline;
mod support;
mod zip_stream;
mod zip_writer;

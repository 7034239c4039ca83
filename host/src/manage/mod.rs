//! What the program's commands do, apart from parsing arguments and printing.
//!
//! Everything here returns values, so it can be tested without starting a process.

//! The line with which a test runner sums up its run.

use super::TestResult;

/// A summary is at the end of the output, and is short.
const SEARCHED_BYTES: usize = 32 * 1024;
const MAX_LINE_BYTES: usize = 300;

/// A line that starts with one of these, as whole words, says that the run failed.
const FAILED: &[&str] = &[
    "test result: FAILED",
    "error: test failed",
    "error: test run failed",
    "error: could not compile",
    "FAIL",
    "FAILED",
    "--- FAIL:",
    "FAILURES!",
    "ERRORS!",
    "Failed!",
    "Test Run Failed",
    "BUILD FAILED",
    "[INFO] BUILD FAILURE",
    "** TEST FAILED",
    "The following tests FAILED",
    "Some tests failed",
    "Result: FAIL",
    "npm ERR! Test failed",
    "not ok",
];
const PASSED: &[&str] = &[
    "test result: ok",
    "PASS",
    "OK",
    "ok",
    "Passed!",
    "Test Run Successful",
    "BUILD SUCCESSFUL",
    "[INFO] BUILD SUCCESS",
    "** TEST SUCCEEDED",
    "100% tests passed",
    "All tests passed",
    "All tests successful",
];

/// Where there is no summary, a line with one of these says that the tests never started.
const NOT_STARTED: &[&str] = &[
    ": command not found",
    "command not found: ",
    ": not found",
    ": No module named ",
    "Missing script: ",
    "no tests ran in ",
    "No tests found",
    "No test files found",
    "error: could not find `Cargo.toml`",
    "is not recognized as ",
];

/// A line of counts, such as `1 failed, 2 passed in 0.1s`, has no other words than these. That
/// tells it from a test's name, such as `locks after 3 failed attempts`.
const FAILURE_WORDS: &str = "failed failing failure failures fail error errors";
const SUCCESS_WORDS: &str = "passed passing pass test tests example examples spec specs run runs";
const OTHER_WORDS: &str = "suites files ran in of total summary skipped skips pending todo \
    warning warnings deselected xfailed xpassed rerun subtests flaky slow leaky excluded doctest \
    doctests properties assertions executed with unexpected seconds info";

/// What the output says of the run. One failure outweighs any number of passes.
pub(super) fn read(output: &str) -> TestResult {
    let start = output.ceil_char_boundary(output.len().saturating_sub(SEARCHED_BYTES));
    let output = &output[start..];
    let mut result = TestResult::Unknown;
    for line in output.lines().filter(|it| it.len() <= MAX_LINE_BYTES) {
        match read_line(without_colors(line).trim()) {
            TestResult::Failed => return TestResult::Failed,
            TestResult::Passed => result = TestResult::Passed,
            TestResult::Unknown => {}
        }
    }
    if result == TestResult::Unknown && NOT_STARTED.iter().any(|it| output.contains(it)) {
        return TestResult::Failed;
    }
    result
}

fn read_line(line: &str) -> TestResult {
    let starts_line = |start: &&str| {
        let rest = line.strip_prefix(start);
        rest.is_some_and(|rest| !rest.starts_with(|it: char| it.is_alphanumeric() || it == '_'))
    };
    // A nested `make` adds its depth, as in `make[1]: ***`.
    let is_from_make = line.starts_with("make") && line.contains(": *** ");
    if line.contains("# TODO") {
        // This is how TAP marks a test that is expected to fail.
        TestResult::Unknown
    } else if is_from_make || FAILED.iter().any(starts_line) {
        TestResult::Failed
    } else if PASSED.iter().any(starts_line) {
        TestResult::Passed
    } else {
        read_counts(line)
    }
}

/// Reads `2 passed, 1 failed`, `Failures: 1` and `# fail 1`.
fn read_counts(line: &str) -> TestResult {
    let is_in = |word: &str, list: &str| {
        let word = word.trim_end_matches(':');
        list.split_ascii_whitespace()
            .any(|it| it.eq_ignore_ascii_case(word))
    };
    let is_known = |word: &&str| {
        !word.starts_with(|it: char| it.is_ascii_alphabetic())
            || [FAILURE_WORDS, SUCCESS_WORDS, OTHER_WORDS]
                .iter()
                .any(|list| is_in(word, list))
    };
    let words = line.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, ':' | '%'));
    let words = words.filter(|word| !word.is_empty());
    if !words.clone().all(|word| is_known(&word)) {
        return TestResult::Unknown;
    }
    let words: Vec<&str> = words.collect();
    let number_at = |index: Option<usize>| words.get(index?)?.parse::<u64>().ok();
    let has_count_of = |list: &str| {
        let mut counted = words
            .iter()
            .enumerate()
            .filter(|(_, word)| is_in(word, list));
        counted.any(|(index, word)| {
            let before = number_at(index.checked_sub(1)).filter(|_| !word.ends_with(':'));
            // A number after the word `error` is a code, as in `Error: 404`.
            let after = number_at(Some(index + 1)).filter(|_| !is_in(word, "error"));
            before.or(after).is_some_and(|count| count > 0)
        })
    };
    if has_count_of(FAILURE_WORDS) {
        TestResult::Failed
    } else if has_count_of(SUCCESS_WORDS) && words.iter().any(|it| is_in(it, FAILURE_WORDS))
        || has_count_of("passed passing pass")
    {
        TestResult::Passed
    } else {
        TestResult::Unknown
    }
}

fn without_colors(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let others = pieces.map(|piece| piece.split_once('m').map_or(piece, |(_code, text)| text));
    [first].into_iter().chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_runners_are_understood() {
        for (passed, failed) in [
            (
                "test result: ok. 3 passed; 0 failed",
                "test result: FAILED. 2 passed; 1 failed",
            ),
            (
                "Summary [ 0.1s] 3 tests run: 3 passed",
                "Summary [ 0.1s] 3 tests run: 2 passed, 1 failed",
            ),
            (
                "=== 3 passed, 1 xfailed in 0.12s ===",
                "=== 1 failed, 2 passed in 61.2s (0:01:01) ===",
            ),
            ("3 passed in 0.12s", "1 error in 0.12s"),
            ("OK (skipped=1)", "FAILED (failures=1)"),
            (
                "Tests:       3 passed, 3 total",
                "Tests:       1 failed, 2 passed, 3 total",
            ),
            (
                " Tests  \x1b[1;32m3 passed\x1b[0m (3)",
                " Tests  \x1b[31m1 failed\x1b[0m | 2 passed (3)",
            ),
            ("  3 passing (5ms)", "  2 passing (5ms)\r\n  1 failing\r\n"),
            ("ℹ pass 3\nℹ fail 0", "# pass 2\n# fail 1"),
            (
                "ok  \texample.com/a\t0.1s",
                "FAIL\texample.com/a\t0.1s\nok  \texample.com/b\t0.1s",
            ),
            ("ok 1 a\nnot ok 2 b # TODO", "ok 1 a\nnot ok 2 b"),
            ("OK", "make[1]: *** [Makefile:3: test] Error 1"),
            ("OK", "make: *** No rule to make target 'test'.  Stop."),
            ("3 examples, 0 failures", "3 examples, 1 failure"),
            (
                "[INFO] Tests run: 3, Failures: 0, Errors: 0",
                "[ERROR] Tests run: 3, Failures: 1, Errors: 0\n[INFO] BUILD FAILURE",
            ),
            (
                "Passed!  - Failed: 0, Passed: 3",
                "Failed!  - Failed: 1, Passed: 2",
            ),
            (
                "Tests Passed: 3, Failed: 0, Skipped: 0",
                "Tests Passed: 2, Failed: 1, Skipped: 0",
            ),
        ] {
            assert_eq!(read(passed), TestResult::Passed, "{passed}");
            assert_eq!(read(failed), TestResult::Failed, "{failed}");
        }
    }

    #[test]
    fn tests_that_never_started_have_failed() {
        for line in [
            "bash: line 1: pytest: command not found",
            "sh: 1: jest: not found",
            "/usr/bin/python3: No module named pytest",
            "npm error Missing script: \"test\"",
            "=== no tests ran in 0.01s ===",
        ] {
            assert_eq!(read(line), TestResult::Failed, "{line}");
            assert_eq!(read(&format!("{line}\n3 passed")), TestResult::Passed);
        }
    }

    #[test]
    fn names_and_log_lines_say_nothing() {
        for line in [
            "",
            "✓ locks after 3 failed attempts",
            "ERROR 500",
            "Error: 404",
            "FAILOVER done",
            "running 3 tests",
        ] {
            assert_eq!(read(line), TestResult::Unknown, "{line}");
        }
    }
}

//! One bar for each whole process of the release archive and of the peers, on a linear scale.

use crate::measure::{Id, Measured};
use crate::programs::Build;
use crate::report::short_time;

const WIDTH: usize = 800;
const LABELS: f64 = 310.0;
const BARS: f64 = 400.0;
const TOP: usize = 48;
const ROW: usize = 26;

pub fn svg(results: &[Measured]) -> String {
    let processes = results.iter().filter(|case| case.id.is_process());
    let processes = processes.filter(|case| !matches!(case.id, Id::Hookbox(Build::Source, _)));
    let mut bars: Vec<_> = processes
        .filter_map(|case| Some((case, case.summary.as_ref().ok()?.median)))
        .collect();
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let longest = bars.last().map_or(1.0, |(_, median)| *median);

    let bar = |(row, &(case, median)): (usize, &(&Measured, f64))| {
        let (y, length) = (TOP + row * ROW, median / longest * BARS);
        let is_ours = matches!(case.id, Id::Hookbox(..));
        let colour = if is_ours { "#0969da" } else { "#8c959f" };
        let whose = if is_ours { "hookbox: " } else { "" };
        let label = format!("{whose}{}", case.label)
            .replace('`', "")
            .replace('&', "&amp;")
            .replace('<', "&lt;");
        let (left, right, baseline) = (LABELS - 8.0, LABELS + length + 6.0, y + 14);
        let time = short_time(median);
        format!(
            r#"<text x="{left}" y="{baseline}" text-anchor="end">{label}</text>
<rect x="{LABELS}" y="{y}" width="{length:.1}" height="18" fill="{colour}"/>
<text x="{right:.1}" y="{baseline}">{time}</text>
"#
        )
    };
    let height = TOP + bars.len() * ROW + 10;
    let bars: String = bars.iter().enumerate().map(bar).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="bold">One hook on one tool call, from spawn to exit (median; shorter is better)</text>
{bars}</svg>
"##
    )
}

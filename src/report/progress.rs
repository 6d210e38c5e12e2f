//! Progress bars, for a terminal.

use std::io::IsTerminal;
use std::sync::Weak;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::{is_quiet, print_message};
use crate::source::http::Progress;

const TICK: Duration = Duration::from_millis(100);
/// Most downloads are over before a bar could be read. The rest wait for a free line.
const MOST_BARS: usize = 6;

pub struct Bars {
    all: MultiProgress,
    pub roots: ProgressBar,
    downloads: Sender<Download>,
}

struct Download {
    label: String,
    /// It is gone once the download has ended.
    progress: Weak<Progress>,
    /// `None` until it gets a line.
    bar: Option<ProgressBar>,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
}

impl Bars {
    pub fn can_be_seen() -> bool {
        !is_quiet() && std::io::stderr().is_terminal()
    }

    pub fn start() -> Self {
        let all = MultiProgress::new();
        let roots = all.add(ProgressBar::no_length().with_style(style(
            "{spinner} [{bar:24}] {pos}/{len} roots, {elapsed} {wide_msg}",
        )));
        let (downloads, started) = crossbeam_channel::unbounded();
        let lines = all.clone();
        let spinner = roots.clone();
        // Without the thread the bars stand still, and nothing else is lost.
        let _ = std::thread::Builder::new().spawn(move || animate(&lines, &spinner, &started));
        Self {
            all,
            roots,
            downloads,
        }
    }

    pub fn add_download(&self, label: String, progress: Weak<Progress>) {
        let _ = self.downloads.send(Download {
            label,
            progress,
            bar: None,
        });
    }

    pub fn print(&self, text: &str) {
        self.all.suspend(|| print_message(text));
    }

    pub fn show(&self, is_shown: bool) {
        let _ = self.all.clear();
        self.all.set_draw_target(if is_shown {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        });
    }
}

/// Runs until the `Bars` are dropped.
fn animate(lines: &MultiProgress, spinner: &ProgressBar, started: &Receiver<Download>) {
    let mut active = Vec::new();
    let mut next_tick = Instant::now() + TICK;
    loop {
        match started.recv_deadline(next_tick) {
            Ok(download) => active.push(download),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                next_tick = Instant::now() + TICK;
                spinner.tick();
                redraw(lines, &mut active);
            }
        }
    }
}

fn redraw(lines: &MultiProgress, active: &mut Vec<Download>) {
    let ended = active.extract_if(.., |download| download.progress.strong_count() == 0);
    for bar in ended.filter_map(|download| download.bar) {
        bar.finish_and_clear();
    }
    for Download {
        label,
        progress,
        bar,
    } in active.iter_mut().take(MOST_BARS)
    {
        let Some(progress) = progress.upgrade() else {
            continue;
        };
        let bar = bar
            .get_or_insert_with(|| lines.add(ProgressBar::no_length().with_message(label.clone())));
        let total = progress.total.load(Ordering::Relaxed);
        bar.set_style(style(if total > 0 {
            "  [{bar:24}] {decimal_bytes}/{decimal_total_bytes} {wide_msg}"
        } else {
            "  {spinner} {wide_msg}"
        }));
        bar.set_length(total);
        bar.set_position(progress.received.load(Ordering::Relaxed));
    }
}

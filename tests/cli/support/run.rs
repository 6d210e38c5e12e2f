//! What a finished run printed, did and asked for.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Request;

pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub(super) trace: String,
    /// All that the registry answered meanwhile, to any process.
    pub requests: Vec<Request>,
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(
            self.code,
            Some(0),
            "tfinit should have succeeded:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn fails(self, message: &str) -> Self {
        assert_eq!(
            self.code,
            Some(1),
            "tfinit should have failed with {message:?}:\n{}{}",
            self.stdout,
            self.stderr
        );
        self.says(message)
    }

    #[track_caller]
    pub fn says(self, message: &str) -> Self {
        assert!(
            self.stderr.contains(message),
            "{message:?} is not in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        for output in [&self.stdout, &self.stderr, &self.trace] {
            assert!(!output.contains(text), "{text:?} is in:\n{output}");
        }
        self
    }

    #[track_caller]
    pub fn asks_nothing(self) -> Self {
        assert_eq!(self.paths(), [""; 0], "{}", self.stderr);
        self
    }

    /// No task ran and no request was made.
    #[track_caller]
    pub fn does_nothing(self) -> Self {
        assert_eq!(self.executed(), [""; 0], "{}", self.stderr);
        self.asks_nothing()
    }

    /// The sorted names of the tasks that ran, but for the search for roots, which any graph begins with.
    pub fn executed(&self) -> Vec<String> {
        let trace: Value =
            serde_json::from_str(&self.trace).expect("the run should have written a trace");
        let ran = trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["args"]["outcome"] == "ran");
        let by_task: BTreeMap<_, _> = ran
            .map(|event| {
                (
                    event["args"]["task"].as_u64().unwrap(),
                    event["name"].as_str().unwrap(),
                )
            })
            .collect();
        let mut names: Vec<_> = by_task
            .into_iter()
            .filter(|(task, _)| *task > 0)
            .map(|(_, name)| name.to_owned())
            .collect();
        names.sort();
        names
    }

    /// What the tasks of one kind ran on.
    pub fn ran(&self, kind: &str) -> Vec<String> {
        let prefix = format!("{kind} ");
        self.executed()
            .iter()
            .filter_map(|name| name.strip_prefix(&prefix))
            .map(str::to_owned)
            .collect()
    }

    /// The sorted paths of the requests.
    pub fn paths(&self) -> Vec<&str> {
        let mut paths: Vec<_> = self
            .requests
            .iter()
            .map(|request| request.path.as_str())
            .collect();
        paths.sort_unstable();
        paths
    }

    pub fn requests_for(&self, pattern: &str) -> usize {
        self.requests
            .iter()
            .filter(|request| request.path.contains(pattern))
            .count()
    }

    pub fn lines(&self) -> Vec<&str> {
        self.stdout.lines().collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

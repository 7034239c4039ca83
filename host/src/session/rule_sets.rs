//! Running all of a layer's rules in one instance, while each has a run of its own.

use std::ptr;

use tokio::sync::OnceCell;

use super::runner::{FinishedRun, RunContext, Runner};
use crate::config::{Hook, RuleSettings, WasmHandler};
use crate::handlers::rules;
use crate::protocol::{EventKind, Grants, Limits, Verdict};

/// Each so many rules get the fuel of one policy.
const RULES_PER_BUDGET: usize = 10;

/// The rules among the hooks of one event, by layer.
pub(super) struct RuleSets<'h>(Vec<RuleSet<'h>>);

struct RuleSet<'h> {
    rules: Vec<&'h Hook>,
    /// In the order of `rules`. The first rule to run works them all out.
    verdicts: OnceCell<Vec<Verdict>>,
}

impl<'h> RuleSets<'h> {
    pub fn among(hooks: &[&'h Hook]) -> Self {
        let mut sets = Vec::<RuleSet<'h>>::new();
        for &hook in hooks.iter().filter(|hook| hook.rule().is_some()) {
            let mut known = sets.iter_mut();
            match known.find(|set| set.rules[0].layer_name() == hook.layer_name()) {
                Some(set) => set.rules.push(hook),
                None => sets.push(RuleSet {
                    rules: vec![hook],
                    verdicts: OnceCell::new(),
                }),
            }
        }
        Self(sets)
    }

    /// Runs one of those hooks, whether or not it is a rule.
    pub async fn run(
        &self,
        runner: &Runner,
        hook: &'h Hook,
        context: RunContext<'_>,
    ) -> FinishedRun<'h> {
        let Some((set, index)) = self.find(hook) else {
            return runner.run(hook, context).await;
        };
        let verdict = async {
            // Boxed, because only one of the set's rules needs this large future.
            let judge_all = || Box::pin(runner.judge_rules(&set.rules, context));
            set.verdicts.get_or_init(judge_all).await[index].clone()
        };
        context.record(hook, verdict).await
    }

    fn find(&self, hook: &Hook) -> Option<(&RuleSet<'h>, usize)> {
        self.0.iter().find_map(|set| {
            let index = set.rules.iter().position(|rule| ptr::eq(*rule, hook))?;
            Some((set, index))
        })
    }
}

impl Runner {
    /// A verdict for each of `rules`, which are of one layer.
    async fn judge_rules(&self, rules: &[&Hook], context: RunContext<'_>) -> Vec<Verdict> {
        let mut verdicts = self.judge_in_one_instance(rules, context).await;
        for indexes in parts_to_judge_again(rules, &verdicts) {
            let part: Vec<_> = indexes.iter().map(|&index| rules[index]).collect();
            let judged = self.judge_in_one_instance(&part, context).await;
            for (index, verdict) in indexes.into_iter().zip(judged) {
                verdicts[index] = verdict;
            }
        }
        verdicts
    }

    async fn judge_in_one_instance(
        &self,
        rules: &[&Hook],
        context: RunContext<'_>,
    ) -> Vec<Verdict> {
        let Some((lead, handler)) = self.joint_handler(rules, context) else {
            return Vec::new();
        };
        // The answer comes as context, which not every event takes.
        let taking_context = RunContext {
            kind: EventKind::PreToolUse,
            ..context
        };
        let joint = self.call_component(lead, &handler, taking_context).await;
        let entries: Vec<_> = rules.iter().filter_map(|hook| hook.rule()).collect();
        rules::verdicts(context.kind, &entries, joint)
    }

    /// One handler for all of `rules`, and the rule in whose name it runs: one with state, if any.
    fn joint_handler<'h>(
        &self,
        rules: &[&'h Hook],
        context: RunContext<'_>,
    ) -> Option<(&'h Hook, WasmHandler)> {
        let with_state = rules.iter().find(|hook| hook.state_name().is_some());
        let lead = *with_state.or(rules.first())?;
        let mut judged: Vec<_> = rules.iter().filter_map(|it| it.rule_handler()).collect();
        if context.kind == EventKind::PermissionRequest {
            // Only `allow` rules run here, and they approve nothing that their layer objects to.
            let running = self.hooks.iter().filter(|hook| hook.held_back().is_none());
            let in_layer = running.filter(|hook| hook.layer_name() == lead.layer_name());
            let in_layer = in_layer.filter_map(Hook::rule_handler);
            judged.extend(in_layer.filter(|rule| rule.entry.action.guards()));
        }
        let budgets = judged.len().div_ceil(RULES_PER_BUDGET) as u64;
        let fuel = Limits::default().fuel_for(context.event.payload().len());
        let handler = WasmHandler {
            settings: RuleSettings::new(judged).to_json(),
            grants: Grants {
                facts: true,
                state: with_state.is_some(),
                ..Grants::default()
            },
            limits: Limits {
                fuel: Some(fuel.saturating_mul(budgets)),
                memory: None,
            },
            ..lead.wasm()?.clone()
        };
        Some((lead, handler))
    }
}

/// If the instance has failed, the rules that another instance may yet judge, by their positions.
fn parts_to_judge_again(rules: &[&Hook], verdicts: &[Verdict]) -> Vec<Vec<usize>> {
    let Some(failed) = verdicts.first().filter(|it| it.decision.is_err()) else {
        return Vec::new();
    };
    let split_by = |test: fn(&Hook) -> bool| -> (Vec<_>, Vec<_>) {
        (0..rules.len()).partition(|&index| test(rules[index]))
    };
    if failed.details.missing_fact.is_some() {
        // In a replay, one rule's question that the log cannot answer must not silence the others.
        // Only those that share a state, or an approval, have to stay together.
        let (linked, single) = split_by(|hook| hook.state_name().is_some() || hook.is_allow_rule());
        let singles = single.into_iter().map(|index| vec![index]);
        return singles.chain([linked]).collect();
    }
    // A rule that only warns or observes must not block calls by failing the guards beside it.
    let (needed, others) = split_by(|hook| {
        hook.rule_handler().is_some_and(|rule| {
            rule.is_awaited || (rule.entry.action.guards() && !hook.is_observed())
        })
    });
    // Without a figure for its fuel, it never started or has used up its time.
    if others.is_empty() || failed.fuel.is_none() {
        return Vec::new();
    }
    vec![needed]
}

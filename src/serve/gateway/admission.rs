//! Decides whether a call is made, refused, or put to the user.

use super::confirm::CallConsent;
use super::{Gateway, Proposal};
use crate::policy::{Answer, Decision, Verdict};
use crate::report::phrase::quote;
use crate::report::{Error, Result};
use crate::trace::{self, Timestamp};

pub enum CallAdmission {
    /// It is in the session's history, under this number, as pending.
    Reserved(usize),
    Refused(String),
    /// The user must agree to this first.
    Ask(String),
}

impl Gateway {
    /// Judges and reserves under one hold of the session's lock, so that parallel calls cannot both spend a lookup.
    pub(super) fn admit(self, proposal: &Proposal, consent: &CallConsent) -> Result<CallAdmission> {
        let Proposal { caller, route, args } = proposal;
        let mut locked = self.shared.sessions.lock(&caller.session)?;
        locked.set_context(caller.context.clone())?;
        let full_name = route.full_name();
        let binding = self.shared.rules.binding(&mut locked, Some(&full_name))?;
        if let Some(fault) = &binding.fault {
            self.live.report(&[format!("calls are judged by the last good library: {fault}")]);
        }
        // A skill may name the tool in either form.
        let is_named_in_full = binding.view.skills().iter().any(|skill| skill.tools_named().contains(&*full_name));
        let tool = if is_named_in_full { &full_name } else { &route.tool };
        let now = Timestamp::now();
        let decision = binding.policy.judge(locked.session(), tool, args, Some(now));

        let objections = decision.message();
        let mut agreed_to = None;
        let refusal = match (decision.verdict, consent) {
            (Verdict::Allow, _) => None,
            (verdict, _) if self.shared.only_warns => {
                let tool = quote(tool);
                let session = quote(&caller.session);
                let warning =
                    format!("{tool} is called in session {session} despite the verdict {verdict}: {objections}");
                (self.live.options.warn)(&Error::new(warning));
                None
            }
            (Verdict::Deny | Verdict::Unknown, _) => Some(objections),
            (Verdict::Ask, CallConsent::Given(asked)) if *asked == question(&decision) => {
                agreed_to = Some(asked.clone());
                None
            }
            (Verdict::Ask, CallConsent::NotAsked | CallConsent::Given(_)) => {
                return Ok(CallAdmission::Ask(question(&decision)));
            }
            (Verdict::Ask, CallConsent::Withheld(reason)) => Some(format!("{objections}\n{reason}")),
        };

        self.live.metrics.count_verdict(decision.verdict);
        let place = decision.step.as_ref().and_then(|step| step.resolve(&|name| binding.view.find(name)));
        let step = place.and_then(|place| place.step.id.clone());
        let mut record = trace::Call {
            tool: tool.clone(),
            args: args.clone(),
            at: Some(now),
            step,
            verdict: Some(decision.verdict),
            ..trace::Call::default()
        };
        if let Some(reasons) = refusal {
            let message = format!("Refused: {} was not called.\n{reasons}", quote(tool));
            record.refused = true;
            record.error = Some(message.clone());
            self.shared.recorder.add(&locked, record, None, None);
            drop(locked);
            self.write_if_full(&caller.session);
            return Ok(CallAdmission::Refused(message));
        }
        let number = locked.push(decision.into_call(tool, args.clone(), Answer::Pending))?;
        self.shared.recorder.add(&locked, record, Some(number), agreed_to);
        Ok(CallAdmission::Reserved(number))
    }
}

/// The words of the `confirm` steps alone, since a rule's name means nothing to the user.
fn question(decision: &Decision) -> String {
    decision.objections.iter().map(|objection| objection.message.as_str()).collect::<Vec<_>>().join("\n")
}

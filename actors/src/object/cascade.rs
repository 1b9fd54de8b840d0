//! The bookkeeping of one outermost tag or command.

use std::sync::Arc;

use cuework_config::limits::{MAX_CALLS, MAX_CALLS_PER_OBJECT};
use cuework_config::{NodeIndex, TemplateId};
use rustc_hash::FxHashMap;

use crate::protocol::{Origin, Receipt};

#[derive(Default)]
pub(crate) struct Cascade {
    /// Whether each is signed, and the receipt of the call that it is part of.
    receipts: Vec<(bool, Option<Receipt>)>,
    /// The calls that are left to this step.
    budget: usize,
    is_abandoned: bool,
    /// The last origin of each template's nodes. It is the one that the next instance to start most likely shares.
    origins: FxHashMap<(TemplateId, NodeIndex), Arc<Origin>>,
}

impl Cascade {
    pub fn issue(&mut self, within: Option<Receipt>) -> Receipt {
        self.receipts.push((false, within));
        Receipt(self.receipts.len() as u32 - 1)
    }

    pub fn sign(&mut self, mut receipt: Option<Receipt>) {
        while let Some(Receipt(index)) = receipt {
            self.receipts[index as usize].0 = true;
            receipt = self.receipts[index as usize].1;
        }
    }

    pub fn is_signed(&self, receipt: Receipt) -> bool {
        self.receipts[receipt.0 as usize].0
    }

    /// Renews the budget for a level of this many objects.
    pub fn grant(&mut self, population: usize) {
        self.budget = MAX_CALLS + MAX_CALLS_PER_OBJECT * population;
    }

    /// Whether the budget covers `calls`, which are then taken from it.
    pub fn spend(&mut self, calls: usize) -> bool {
        let left = self.budget.checked_sub(calls);
        self.budget = left.unwrap_or(0);
        left.is_some()
    }

    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned
    }

    pub fn end(&mut self) {
        self.receipts.clear();
        self.is_abandoned = false;
    }

    /// `origin`, in memory that it shares with the last one of that node if they are the same.
    pub fn share(&mut self, template: TemplateId, node: NodeIndex, origin: Origin) -> Arc<Origin> {
        match self.origins.get(&(template, node)) {
            Some(last) if last.is_identical(&origin) => last.clone(),
            _ => self.origins.entry((template, node)).insert_entry(Arc::new(origin)).get().clone(),
        }
    }
}

//! A root's state address, if it is known beyond doubt. A root that init would not get through has one too.

use super::address::StateAddress;
use super::configure;
use super::request::BackendRequest;
use crate::model::diagnostic::Place;

pub struct KnownState {
    pub address: StateAddress,
    /// Of the backend block.
    pub block: Place,
}

/// `planned` is the backend stage's answer, if planning got that far. Otherwise the block and its flags tell.
pub(in crate::plan) fn known_state(
    request: BackendRequest<'_>,
    planned: Option<&StateAddress>,
) -> Option<KnownState> {
    if request.inputs.flags().skips_backend {
        return None;
    }
    let declared = || {
        let active = configure::declared(request)?;
        StateAddress::of(&active, &request.scope.context.workspace)
    };
    let address = planned.cloned().or_else(declared);
    Some(KnownState {
        address: address.filter(StateAddress::is_whole)?,
        block: request.block_place()?,
    })
}

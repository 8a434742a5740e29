"""What the model is told of a request to remember or forget, where the user's memory may be full."""

from dataclasses import replace

from gateway.domain.caller import Access
from gateway.domain.recall import Promise, Recollection
from gateway.mining.promises import Promises
from gateway.pipeline.exchange import Exchange
from gateway.recall.gather import Cue

# Characters. A full memory takes no longer message, whatever it asks.
_LONGEST_REQUEST = 2000


async def promised(promises: Promises, cue: Cue, found: Recollection, is_full: bool) -> Promise | None:
    if not cue.place or cue.turns.turns[-1].steps:
        return None
    text, name = cue.said[-1], cue.turns.turns[-1].name
    caller = replace(cue.caller, access=Access.ON) if is_full and len(text) <= _LONGEST_REQUEST else cue.caller
    promise = await promises.work_out(text, found.glance, name, caller, cue.place, cue.settings, cue.now)
    return Promise("cannot_store") if is_full and promise and promise.outcome == "will_remember" else promise


def kept_to_forget(exchange: Exchange, promise: Promise | None) -> Exchange:
    """Forgetting is done by mining the turn that asks for it, so that turn is stored even past the limit."""
    if not (exchange.is_full and promise and promise.outcome == "will_forget"):
        return exchange
    del exchange.guard.lacks["storage"]
    return replace(exchange, caller=replace(exchange.caller, access=Access.ON), is_full=False)

"""One real call to the mining model, on made-up words, to see what it makes of them."""

from datetime import UTC, datetime

from gateway.domain.errors import GatewayError
from gateway.domain.messages import Message
from gateway.language.text import clipped, one_line
from gateway.mining.review import form
from gateway.mining.review.known import Known
from gateway.mining.review.stretch import Turn
from gateway.mining.review.support import locate
from gateway.models.local import Models
from gateway.settings import Settings
from gateway.upstream.mining_model import Line, MiningModel, ModelError

_SAID = "How do I keep basil alive on a north-facing balcony? I moved to Bergen last year."


async def trial(model: MiningModel, line: Line, models: Models, settings: Settings) -> str:
    message = Message(
        id="", conversation="", turn=1, role="user", content=_SAID, fingerprint="", created_at=datetime.now(UTC)
    )
    turns = [Turn(message, (), _SAID, await models.read(_SAID, "mining"))]
    try:
        text, tokens = await model.ask(line, form.asking(turns, Known((), {}), settings), settings.mining.timeout)
    except ModelError as error:
        raise GatewayError(f"{line.model}: {error}" + f": {error.detail}" * bool(error.detail)) from None
    if (answer := form.read_answer(text)) is None:
        came = repr(clipped(text, 200)) if text else "nothing (did it spend the reply on thinking?)"
        raise GatewayError(f"{line.model} did not answer with the JSON that was asked for, but with {came}")
    noted = [repr(clipped(one_line(note.text), 100)) for note in answer.notes if locate(note.quote, turns)]
    came = f"noted {', '.join(noted[:3])}" if noted else "noted nothing that was said, so it will add little"
    return f"{line.model} took {tokens} tokens, and {came}"

"""/instructions"""

from typing import get_args

from gateway.admin.call import Call, Json
from gateway.domain.memories import Status
from gateway.memory.exporting import with_links
from gateway.storage import instructions
from gateway.storage.instructions import INSTRUCTIONS


async def list_instructions(call: Call) -> Json:
    owner, status = call.owner_or_everyone, call.choice("status", (*get_args(Status), "all"))
    rows = await instructions.listed(
        call.database, owner, status, await call.after(INSTRUCTIONS, owner), call.limit + 1
    )
    return call.page(await with_links(call.database, owner, rows))

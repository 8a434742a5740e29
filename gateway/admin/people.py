"""/people: whom and what a user has named."""

from gateway.admin.call import Call, Json
from gateway.admin.openapi import Operation
from gateway.memory.people import people


async def list_people(call: Call) -> Json:
    start, found = call.number("after", 0, 2**31), await people(call.database, call.owner, call.now)
    return call.page(
        [
            {
                "id": str(number),
                "name": person.name,
                "relations": list(person.relations.values()),
                "memories": [{"id": memory.id, "text": memory.text} for memory in person.memories],
                "messages": person.messages,
            }
            for number, person in enumerate(found[start : start + call.limit + 1], start + 1)
        ]
    )


OPERATIONS = [
    Operation("GET", "/people", list_people, "List the people and things that a user has named", "user! limit after"),
]

"""/people and /projects: whom and what a user has named, and where they work."""

from gateway.admin.call import Call, Json
from gateway.admin.openapi import Operation
from gateway.memory.people import people
from gateway.storage import projects
from gateway.storage.projects import PROJECTS
from gateway.transfer.exporting import as_record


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


async def list_projects(call: Call) -> Json:
    rows = await PROJECTS.page(call.database, call.owner, await call.after(PROJECTS, call.owner), call.limit + 1)
    counts = await projects.memory_counts(call.database, call.owner, call.now)
    return call.page([as_record(row) | {"name": row.name, "memories": counts.get(row.id, 0)} for row in rows])


OPERATIONS = [
    Operation("GET", "/people", list_people, "List the people and things that a user has named", "user! limit after"),
    Operation("GET", "/projects", list_projects, "List a user's projects", "user! limit after"),
]

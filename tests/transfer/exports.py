"""Small files in the shapes that other products export."""

import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

MAY_8 = 1715176560  # 2024-05-08T13:56:00Z
DAY = 86400


def node(role, text, at=None, **fields):
    content = text if isinstance(text, dict) else {"content_type": "text", "parts": [text]}
    return {"author": {"role": role}, "content": content, "create_time": at, **fields}


def customized(instructions, profile=""):
    content = {
        "content_type": "user_editable_context",
        "user_instructions": f"How the user would like you to respond:\n```{instructions}```",
        "user_profile": profile and f"About the user:\n```{profile}```",
    }
    return node("user", content, metadata={"is_visually_hidden_from_conversation": True})


def chatgpt(id, *messages, at=MAY_8, **fields):
    mapping = {"0": {"message": None, "parent": None}}
    for number, message in enumerate(messages, 1):
        mapping[str(number)] = {"message": message, "parent": str(number - 1)}
    return {"id": id, "title": id, "create_time": at, "mapping": mapping, "current_node": str(len(messages)), **fields}


def claude(id, *texts, **fields):
    messages = [
        {
            "uuid": f"{id}-{number}",
            "sender": "assistant" if number % 2 else "human",
            "text": "",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
            "created_at": f"2024-05-08T13:56:0{number}.000000Z",
        }
        for number, text in enumerate(texts)
    ]
    return {"uuid": id, "name": id, "created_at": "2024-05-08T13:56:00Z", "chat_messages": messages, **fields}


def mem0(text, user="ana", **fields):
    row = {"id": f"{user}-{len(text)}", "memory": text, "user_id": user, "metadata": None, "updated_at": None}
    return row | {"created_at": "2024-05-08T06:56:00-07:00", **fields}


def saved(value, encoding="utf-8", newline="\n", indent=None):
    return json.dumps(value, ensure_ascii=False, indent=indent).replace("\n", newline).encode(encoding)


def zipped(files, method=ZIP_DEFLATED):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else saved(content))
    return buffer.getvalue()


def load(user, body):
    response = user.admin("POST", "/import", body)
    assert response.status == 200, response.body
    return response.json


def refusal(user, body):
    response = user.admin("POST", "/import", body)
    assert (response.status, user.export()) == (400, [])
    return response.error

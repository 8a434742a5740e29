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


def claude_export():
    """Its downloads, by name."""
    profile = "---\nname: profile\nsources: [chat]\n---\n# Me\n- [stated] Runs a bakery with [[Sam]]"
    files = [
        {"path": "/profile.md", "content": profile, "updated_at": "2024-05-08T13:56:00.000000Z"},
        {"path": "/people/sam.md", "content": "- [stated] is allergic to nuts\n- Sam keeps bees"},
    ]
    zips = {
        "conversations-000.zip": zipped({"conversations.json": [claude("a", "One", account={"uuid": "u"})]}),
        "conversations-001.zip": zipped({"conversations.json": [claude("b", "Two", account={"uuid": "u"})]}),
        "memories-000.zip": zipped({"memories/u.json": {"account_uuid": "u", "memory_files": files}}),
        "light_metadata-000.zip": zipped({"users.json": [{"uuid": "u"}]}),
        "claude_code_cloud-000.zip": zipped({"session.jsonl": {"type": "user"}}),
    }
    listed = [{"filename": name, "export_url": "https://example.invalid"} for name in [*zips, "projects-000.zip"]]
    return zips | {"manifest-1.json": saved({"total_files": 6, "data_files": listed})}


def open_webui(id, *texts, **fields):
    messages = {
        str(n): {"parentId": str(n - 1) if n else None, "role": "assistant" if n % 2 else "user", "content": text}
        | {"timestamp": MAY_8 + n}
        for n, text in enumerate(texts)
    }
    chat = {"id": "", "history": {"messages": messages, "currentId": str(len(texts) - 1)}, "timestamp": MAY_8 * 1000}
    return {"id": id, "user_id": "u", "title": id, "chat": chat, "created_at": MAY_8, **fields}


def librechat(id, *texts):
    messages = [
        {"messageId": str(n), "parentMessageId": str(n - 1), "isCreatedByUser": not n % 2, "text": text}
        | {"createdAt": "2024-05-08T13:56:00.000Z"}
        for n, text in enumerate(texts)
    ]
    return {"conversationId": id, "title": id, "exportAt": "09:00:00 GMT+0100", "messages": messages}


def gemini(title, time, reply=None, chat=None, product="Gemini Apps"):
    row = {"header": product, "title": title, "time": f"2024-05-08T{time}:00.000Z", "products": [product]}
    row |= {"safeHtmlItem": [{"html": reply}]} if reply else {}
    return row | ({"details": [{"url": f"https://gemini.google.com/app/{chat}"}]} if chat else {})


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

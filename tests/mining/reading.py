"""What a user's messages left behind."""


def texts(user, **query):
    return [memory["text"] for memory in user.memories(**query)]


def after(user, *said):
    """The current memories, once each of these was said in a conversation of its own."""
    for number, text in enumerate(said):
        user.say(text, chat=f"chat-{number}")
    return texts(user)


def holds(memories, words):
    return any(words.lower() in text.lower() for text in memories)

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


def mostly(share, cases):
    """Tries each case on a new user. Which few a learned model misses changes with each training; how many must not."""

    def decorate(check):
        def test(gateway):
            missed = []
            for case in cases:
                try:
                    check(gateway.user(), *([case] if isinstance(case, str) else case))
                except AssertionError:
                    missed.append(case)
            assert len(cases) - len(missed) >= share * len(cases), missed

        return test

    return decorate
